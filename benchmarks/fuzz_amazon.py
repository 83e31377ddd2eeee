"""Fuzzes the Amazon reader: python -m benchmarks.fuzz_amazon [SECONDS] [SEED]

Mutated lines must be refused with a `UserError`, or be read as Python's own parsers read them.
"""

import ast
import gzip
import json
import random
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import msgspec

from lexigraph.core.errors import UserError
from lexigraph.datasets.amazon import Amazon
from lexigraph.datasets.amazon_file import LONGEST_FALLBACK, Record, parse

PRODUCTS = [
    {"asin": "A", "title": "Cook's 12\" pan &amp; lid \\ é", "price": 9.5, "salesRank": {"Home": 3},
     "categories": [["Home", "Pots"], ["Toys"]], "related": {"also_viewed": ["B", "C"]}},
    {"asin": "B", "title": "<b>Mug</b> 😀", "category": ["Home", "Safe in the oven."], "also_view": ["A"]},
    {"parent_asin": "C", "title": "Pot", "categories": ["Home", "Pots"], "bought_together": None},
]  # fmt: skip
LINES = [spell(product).encode() for product in PRODUCTS for spell in (repr, ascii, json.dumps)]
PIECES = [
    *(bytes([byte]) for byte in b"'\"\\[]{}(),:#\0\r\t \xff"),
    *rb"''' \' \" \\ \/ \x41 \x0 \0 \u0000 \ud83d \ude00 \U0001f600 \N{DASH} \8 u' b' r' f' '' [] {}".split(),
    *b"None null True true NaN 1e999 -0 1j 007 ... &#0; &#xd800; &#99999999999; <a <script".split(),
    *(b"\xef\xbb\xbf", b"\xed\xa0\x80", b"9" * 5000, b"&#" + b"9" * 5000, b"[" * 3000, b"-" * 3000),
    *(b"9" * 400 + b"+1j", b"a" * LONGEST_FALLBACK),
]
FILE_SHARE = 0.05  # of the runs, which go through the whole dataset reader
SLOW_SECONDS = 1  # of processor time


def mutated(line: bytes, dice: random.Random) -> bytes:
    for _ in range(dice.randint(1, 4)):
        start, other = dice.randrange(len(line) + 1), dice.choice(LINES)
        piece = dice.choice(
            [b"", dice.randbytes(1), other[dice.randrange(len(other)) :][:20], *dice.choices(PIECES, k=3)]
        )
        line = line[:start] + piece + line[start + dice.choice([0, 0, 1, 2, 10]) :]
    return line


def references(line: bytes) -> list[Record]:
    """The line as each of Python's parsers reads it."""
    records = []
    for read in (json.loads, ast.literal_eval):
        try:
            records.append(msgspec.convert(read(line.decode("utf-8-sig")), Record))
        except Exception:
            continue
    return records


def try_line(line: bytes) -> str:
    try:
        record = parse(line)
    except ValueError:
        return "refused"
    expected = references(line)
    if not expected:
        return "read, though Python refuses it"  # the keys that do not matter are skipped, not checked
    assert record in expected, f"read as {record}, not {expected}"
    return "read"


def try_file(content: bytes, path: Path) -> str:
    path.write_bytes(content)
    dataset = Amazon(
        path=str(path),
        url=None,
        size=None,
        label="path",
        depth=None,
        relation="also_viewed",
        linked_only=False,
    )
    try:
        corpus = dataset.read()
    except UserError:
        return "file refused"
    "".join([*corpus.ids, *corpus.texts, *(corpus.labels or [])]).encode()  # a run writes them to files
    return "file read"


def fuzz(seconds: float, seed: int = 0) -> tuple[Counter[str], dict[str, bytes]]:
    """How often each outcome came, and an input for each kind of fault."""
    dice, end = random.Random(seed), time.monotonic() + seconds
    outcomes: Counter[str] = Counter()
    faults: dict[str, bytes] = {}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        while time.monotonic() < end:
            content, started = mutated(dice.choice(LINES), dice), time.process_time()
            try:
                if dice.random() < FILE_SHARE:
                    content = b"\n".join([content, *dice.sample(LINES, 2)])
                    content = dice.choice([content, content, mutated(gzip.compress(content, mtime=0), dice)])
                    outcomes[try_file(content, Path(folder, "meta.json"))] += 1
                else:
                    outcomes[try_line(content)] += 1
                assert time.process_time() - started < SLOW_SECONDS, "slow"
            except Exception as error:
                outcomes["fault"] += 1
                faults.setdefault(f"{type(error).__name__}: {str(error)[:24]}", content)
    return outcomes, faults


if __name__ == "__main__":
    outcomes, faults = fuzz(*map(int, sys.argv[1:] or ["600"]))
    print(f"{outcomes.total():,} runs: {dict(outcomes)}")
    for fault, content in faults.items():
        print(fault, content[:400])
    sys.exit(bool(faults))
