"""A run's numbers as MLflow's metrics. One name is one quantity, in every run."""

import math
from collections.abc import Mapping
from pathlib import Path

from lexigraph.reporting import run_folder
from lexigraph.reporting.run_folder import Record

Point = tuple[str, float, int, int]  # a metric's name, value, time and step


def score_key(metrics: Mapping[str, float]) -> str:
    """What the report ranks by. Micro F1 differs from the accuracy only where a row has several labels."""
    split = "test" if "test/accuracy" in metrics else "val"
    accuracy, f1 = (metrics.get(f"{split}/{name}", 0) for name in ("accuracy", "micro_f1"))
    return f"{split}/{'accuracy' if abs(accuracy - f1) < 1e-6 else 'micro_f1'}"


def loss_name(record: Record) -> str:
    """A hinge loss and a cross-entropy do not belong on one chart."""
    kind = record.config["loss"]["kind"].rpartition("/")[2]
    return "loss" if kind == "cross_entropy" else f"{kind}_loss"


def curve_points(epoch: Mapping[str, float], time: int, loss: str) -> list[Point]:
    """An epoch without validation has empty cells in history.csv, which are read as NaN."""
    names = [name for name, value in epoch.items() if name != "epoch" and not math.isnan(value)]
    return [
        (f"curve/{name.replace('/loss', f'/{loss}')}", epoch[name], time, int(epoch["epoch"]))
        for name in sorted(names, key=lambda name: name != "val/accuracy")
    ]


def result_points(metrics: Mapping[str, float], time: int) -> list[Point]:
    """The compare view plots the first metric that was logged, so the main score leads."""
    main = score_key(metrics)
    return [(name, metrics[name], time, 0) for name in sorted(metrics, key=lambda name: name != main)]


def series_points(folder: Path, record: Record, time: int) -> list[Point]:
    points = []
    for epoch in run_folder.read_rows(folder / run_folder.HISTORY):
        points += curve_points(epoch, time, loss_name(record))
    for step, level in enumerate(run_folder.read_rows(folder / run_folder.NOISE)):
        points += [(f"noise/{name}", value, time, step) for name, value in level.items()]
    return points
