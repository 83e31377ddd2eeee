"""Times the Amazon reader and a `literal_eval` loop on a 2014 file, and checks that the records are equal."""

import ast
import gzip
import json
import sys
import time
from collections import deque
from pathlib import Path

import msgspec

from lexigraph.datasets.amazon_file import Record, read_records

if __name__ == "__main__":
    path, theirs = Path(sys.argv[1]), 0.0
    start = time.perf_counter()
    deque(read_records(path), maxlen=0)
    ours = time.perf_counter() - start
    with gzip.open(path, "rt", encoding="utf-8") as file:
        loop = map(ast.literal_eval, file)
        for record in read_records(path):
            start = time.perf_counter()
            literal = next(loop)
            theirs += time.perf_counter() - start
            if record != msgspec.convert(literal, Record):
                raise SystemExit(f"The records differ: {record} and {literal}")
        if next(loop, None):
            raise SystemExit("The reader stopped early.")
    print(json.dumps({"ours": ours, "theirs": theirs}))
