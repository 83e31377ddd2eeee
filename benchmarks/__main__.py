"""python -m benchmarks [CASE ...] prints a table of lexigraph against its peers."""

import argparse
from pathlib import Path

from benchmarks import many_classes  # noqa: F401  # it adds its cases
from benchmarks.cases import CASES
from benchmarks.harness import ROOT, Bench, heading

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: all of {', '.join(CASES)}")
parser.add_argument("--work", type=Path, default=ROOT / "outputs" / "benchmarks")
parser.add_argument("--data-dir", type=Path, default=ROOT / "data")
parser.add_argument("--beauty", type=Path, help="meta_Beauty.json.gz; without it those rows are left out")
parser.add_argument("--uhtt", type=Path, help="uhtt.parquet, likewise")
parser.add_argument("--tib-sid", type=Path, help="tib_sid.parquet, likewise")
parser.add_argument("--gpu", action="store_true")
options = parser.parse_args()
if unknown := set(options.cases) - set(CASES):
    parser.error(f"no such case: {', '.join(sorted(unknown))}")
options.work.mkdir(parents=True, exist_ok=True)
bench = Bench(
    options.work.resolve(),
    options.data_dir.resolve(),
    options.beauty and options.beauty.resolve(),
    "gpu" if options.gpu else "cpu",
    options.uhtt and options.uhtt.resolve(),
    options.tib_sid and options.tib_sid.resolve(),
)
heading()
for name in options.cases or CASES:
    CASES[name](bench)
