"""`lexigraph label` from start to end, twice, on uhtt as a workbook with every other label taken away."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import Bench

parser = argparse.ArgumentParser("python -m benchmarks.label_command", description=__doc__)
parser.add_argument("uhtt", type=Path, help="uhtt.parquet")
parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 0], help="0 is all")
options = parser.parse_args()

print("| Rows | Round | Seconds | Peak GiB |\n|---|---|---|---|")
for rows in options.rows:
    table = pd.read_parquet(options.uhtt).drop(columns="split")
    table = table.sample(rows or len(table), random_state=0)
    table.iloc[::2, table.columns.get_loc("label")] = None
    with tempfile.TemporaryDirectory() as name:
        bench = Bench(work := Path(name), work, None, "cpu")
        table.to_excel(work / "uhtt.xlsx", index=False)
        settings = (
            "dataset.path_separator=/",
            "cache_dir=null",
            f"tracking.uri=sqlite:///{work / 'mlflow.db'}",
        )
        for number, source in enumerate(["uhtt.xlsx", "uhtt.labelled.xlsx"], 1):
            result = bench.lexigraph("label", work / source, "--run", work / f"run{number}", *settings)
            print(f"| {len(table):,} | {number} | {result.wall:.0f} | {result.gib:.1f} |", flush=True)
