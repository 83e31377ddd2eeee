"""Mutates small tables and reads them. Each must be read whole or refused with a short `UserError`.

python benchmarks/fuzz_tables.py [--seconds 600] [--seed 0] [--findings FOLDER]
"""

import argparse
import gzip
import io
import itertools
import json
import random
import re
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from pathlib import Path

import pandas as pd

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.tables.lines import file_lines, standard_input_lines
from lexigraph.tables.reading import open_table
from lexigraph.tables.weights import Weights

FRAME = pd.DataFrame(
    {
        "id": ["007", "'@al", "3", "4"],
        "text": ['Poêle, 12" wide', "two\nlines", "tea; jam\tbread", "Чайник"],
        "label": ["pans", "lids", None, "+"],
        "weight": [1, 0.5, 1.5, 2],
    }
)
TOKENS = [
    *(bytes([byte]) for byte in b"\"',;|\t\r\n\0\xff\xc3 {}[]:\\-.9"),
    *(b'""', b"\r\n", b"\xef\xbb\xbf", b"\xff\xfe", b"null", b"1e999", b"9" * 30, b"\\ud800", b"[]", b"{}"),
    *(b"__label__", b"text", b'"text":', b'"data":', b"1048576"),
]
ENCODINGS = [None] * 12 + ["utf-8", "utf-16", "utf-32", "cp1252", "shift_jis"]


def seeds() -> list[tuple[str, bytes]]:
    """Suffixes and contents."""
    csv = FRAME.to_csv(index=False)
    texts = [
        (".csv", csv),
        (".csv", 'Export,,\n\nid,text,label\n1,"12" pan,pans\n2,lid,lids\n'),
        (".tsv", FRAME.to_csv(index=False, sep="\t")),
        (".tsv", 'id\ttext\n1\t"Big" pan\n2\tlid 9"\n'),
        (".txt", "__label__pans pan\n__label__lids __label__glass lid\n"),
        (".jsonl", FRAME.to_json(orient="records", lines=True)),
        (".json", json.dumps({"text": ["pan", "lid"], "label": [["a", "b"], []]}, indent=1)),
        *(
            (".json", FRAME.to_json(orient=name))
            for name in ("records", "columns", "index", "split", "table")
        ),
    ]
    workbook = io.BytesIO()
    FRAME.to_excel(workbook, index=False)
    return [
        *((suffix, text.encode()) for suffix, text in texts),
        *((".csv", csv.encode(encoding, "replace")) for encoding in ("utf-16", "cp1251", "cp1252")),
        (".csv.gz", gzip.compress(csv.encode(), mtime=0)),
        (".csv.zip", zipped({"table.csv": csv.encode()})),
        (".parquet", FRAME.to_parquet()),
        (".xlsx", workbook.getvalue()),
    ]


def zipped(members: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def mutated(content: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.choice([1, 1, 2, 3, 8])):
        start, other = (chance.randint(0, len(content)) for _ in range(2))
        new = chance.choice([b"", chance.choice(TOKENS), chance.randbytes(1), content[other : other + 20]])
        content = content[:start] + new + content[start + chance.choice([0, 0, 1, len(new), 8, 200]) :]
    return content


def mutated_workbook(content: bytes, chance: random.Random) -> bytes:
    """Changes the XML inside, which the zip's checksums would otherwise shield."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: re.sub(rb"<dimension .*?>", b"", archive.read(name)) for name in archive.namelist()}
    name = chance.choice([name for name in members if "sheet" in name or "workbook" in name])
    return zipped(members | {name: mutated(members[name], chance)})


def read(path: Path, encoding: str | None, size: int) -> None:
    table = open_table(path, list(FRAME.columns), encoding=encoding)
    names = ["text", *filter(table.has, FRAME.columns)]
    weights, last_row = Weights(table), table.header_row
    for block in table.blocks(names, size, joined={"label": "|"}):
        assert last_row < block.rows[0]
        assert len(block.rows) <= size
        last_row = block.rows[-1]
        for cells in block.cells.values():
            assert len(cells) == len(block.rows)
            "".join(cells).encode()
        if "weight" in block.cells:
            weights.extend(block, "weight")
    weights.finish()


def read_lines(path: Path, encoding: str | None, size: int) -> None:
    list(file_lines(path, size, encoding))
    sys.stdin = io.TextIOWrapper(io.BytesIO(path.read_bytes()))
    list(standard_input_lines(size, encoding))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--findings", type=Path, default=Path("fuzz_findings"), help="for failing inputs")
    options = parser.parse_args()
    log.disabled = True
    chance, samples = random.Random(options.seed), seeds()
    outcomes: Counter[str] = Counter()
    deadline = time.monotonic() + options.seconds
    with tempfile.TemporaryDirectory() as folder:
        for run in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count()):
            suffix, content = chance.choice(samples)
            path = Path(folder, f"table{suffix}")
            path.write_bytes((mutated_workbook if suffix == ".xlsx" else mutated)(content, chance))
            encoding = chance.choice(ENCODINGS)
            try:
                (read_lines if chance.random() < 0.1 else read)(path, encoding, chance.choice([1, 2, 512]))
                outcomes["read"] += 1
            except Exception as error:
                message = str(error)
                named = path.name in message or message.startswith("Standard input")
                if isinstance(error, UserError) and named and len(message) < 2500:
                    outcomes["refused"] += 1
                    continue
                place = traceback.extract_tb(error.__traceback__)[-1]
                finding = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
                if finding not in outcomes:
                    options.findings.mkdir(parents=True, exist_ok=True)
                    (options.findings / f"{run}{suffix}").write_bytes(path.read_bytes())
                    print(f"{run}{suffix}, encoding {encoding}: {finding}: {message[:200]}", flush=True)
                outcomes[finding] += 1
    print(f"{outcomes.total():,} runs: {dict(outcomes)}")
    return int(bool(outcomes.keys() - {"read", "refused"}))


if __name__ == "__main__":
    sys.exit(main())
