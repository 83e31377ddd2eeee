"""Times the Amazon reader against a plain gzip + `literal_eval` loop, and checks that the records are equal.

python benchmarks/read_metadata.py [FILE]    # a 2014 metadata file; by default a generated one
"""

import argparse
import ast
import gzip
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from lexigraph.datasets.amazon import Amazon
from lexigraph.datasets.amazon_file import Record, read_records
from lexigraph.datasets.demo import Demo
from lexigraph.errors import UserError

ROWS, CLASSES, LINKS = 279_788, 1_100, 6_549_740  # Home & Kitchen


def literal_eval_loop(path: Path) -> Iterator[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        yield from map(ast.literal_eval, file)


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(path: Path, repeats: int) -> None:
    dataset = Amazon(
        path=str(path),
        url=None,
        size=None,
        label="path",
        depth=None,
        relation="also_viewed",
        linked_only=False,
    )
    for number, (ours, theirs) in enumerate(zip(read_records(path), literal_eval_loop(path), strict=True), 1):
        if ours != msgspec.convert(theirs, Record):
            raise SystemExit(f"Record {number} differs: {ours} and {theirs}")
    print(f"All {number:,} records of {path.name} are equal.")

    def report(name: str, seconds: float) -> None:
        print(f"{name:<32}{seconds:9.4f} s{peer / seconds:7.1f} times")

    peer = best_seconds(lambda: deque(literal_eval_loop(path), maxlen=0), repeats)
    report("literal_eval loop", peer)
    report("lexigraph, the same records", best_seconds(lambda: deque(read_records(path), maxlen=0), repeats))
    report("lexigraph, cleaned and linked", best_seconds(dataset.read, repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="a 2014 metadata file")
    parser.add_argument("--rows", type=int, default=ROWS, help="linked products in the generated file")
    parser.add_argument("--repeats", type=int, default=1, help="report the best of this many runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = options.file or Path(folder, "meta_synthetic.json.gz")
        if not options.file:
            classes, links = max(2, CLASSES * options.rows // ROWS), LINKS * options.rows // ROWS
            Demo(rows=options.rows, classes=classes, links=links, seed=0, write_to=str(path)).files()
        try:
            compare(path, options.repeats)
        except UserError as error:
            raise SystemExit(error) from None


if __name__ == "__main__":
    main()
