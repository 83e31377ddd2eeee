"""How far a model's confidence can be trusted: accuracy against coverage, and calibration."""

import re
from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd

from lexigraph.core.intervals import wilson
from lexigraph.reporting.report import charts
from lexigraph.reporting.report.charts import Style
from lexigraph.reporting.report.document import (
    Cell,
    Element,
    Picture,
    ReportTable,
    percent,
    with_interval,
    words,
)
from lexigraph.reporting.report.scored import Scored

BINS = 15
POINTS_DRAWN = 200

# The share of rows accepted, their accuracy, and any recorded ends of its interval
Outcome = tuple[float, float | None, *tuple[float, ...]]
Targets = Mapping[float, Outcome]


def coverage_curve(rows: pd.DataFrame) -> pd.DataFrame:
    """By falling threshold: the rows at or above it, their share of all, and their accuracy."""
    totals = rows.groupby("confidence")["right"].agg(["size", "sum"])[::-1].cumsum()
    accepted = totals["size"]
    return pd.DataFrame(
        {"accepted": accepted, "coverage": accepted / len(rows), "accuracy": totals["sum"] / accepted}
    )


def calibration(rows: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """Mean confidence, accuracy and rows in bins of equal width, and the expected calibration error."""
    bins = rows[["confidence", "right"]].groupby(np.ceil(rows["confidence"].to_numpy() * BINS).clip(1, BINS))
    means = bins.mean().assign(rows=bins.size())
    return means, float(np.average((means["confidence"] - means["right"]).abs(), weights=means["rows"]))


def recorded_targets(metrics: Mapping[str, float]) -> Targets:
    targets: dict[float, Outcome] = {}
    for key, share in metrics.items():
        if found := re.fullmatch(r"target/(0\.\d+)/coverage", key):
            accuracy = key.replace("coverage", "accuracy")
            ends = [metrics[end] for end in (f"{accuracy}_low", f"{accuracy}_high") if end in metrics]
            targets[float(found[1])] = share, metrics.get(accuracy), *ends
    return targets


def coverage_blocks(scored: Scored, targets: Targets, style: Style) -> list[Element]:
    pictures = _coverage_picture(scored, targets, style), _calibration_picture(scored, style)
    return [*pictures, *([_target_table(scored, targets)] if targets else [])]


def _coverage_picture(scored: Scored, targets: Targets, style: Style) -> Picture:
    curve = coverage_curve(scored.rows)
    curve = curve[curve["accepted"] >= min(charts.FEW_ROWS, len(scored.rows))]
    curve = curve.iloc[np.unique(np.linspace(0, len(curve) - 1, POINTS_DRAWN).astype(int))]
    met = {
        target: (100 * share, 100 * right)
        for target, (share, right, *_) in targets.items()
        if share and right
    }
    with charts.drawing(f"Accuracy against coverage: {scored.dataset}", scored.subject) as (picture, axes):
        across, (low, high) = 100 * curve["coverage"], wilson(curve["accuracy"], curve["accepted"])
        axes.plot(across, 100 * curve["accuracy"], color=style.colour, marker="." if len(curve) < 5 else "")
        axes.fill_between(across, 100 * low, 100 * high, color=style.colour, alpha=0.15, linewidth=0)
        for (target, point), marker in zip(sorted(met.items()), cycle("os^D")):
            axes.plot(*point, marker, color=charts.INK, mfc="none", ms=7, label=f"target {target:.0%}")
        axes.set(xlabel="rows labelled, surest first (%)", ylabel="of them right (%)", xlim=(0, 102))
    picture.note = "The band is a 95% interval." + " A mark is what a target accuracy accepts." * bool(met)
    picture.note += " A row is right if its whole set of labels is." * bool(scored.separator)
    return picture


def _calibration_picture(scored: Scored, style: Style) -> Picture:
    bins, error = calibration(scored.rows)
    with charts.drawing(f"Calibration: {scored.dataset}", scored.subject) as (picture, axes):
        axes.plot([0, 100], [0, 100], ":", color=charts.FAINT)
        charts.shares(axes, 100 * bins["confidence"], bins["right"], bins["rows"], style)
        axes.set(xlabel="confidence (%)", ylabel="rows right (%)")
    picture.note = (
        f"{BINS} bins of confidence. Below the dotted line, the model is surer than it should be. "
        f"{charts.SHARES_NOTE} The expected calibration error is {error:.3f}."
    )
    return picture


def _target_table(scored: Scored, targets: Targets) -> ReportTable:
    def accuracy(share: float, right: float | None, *ends: float) -> Cell:
        if right is None or not share:
            return percent(None)
        return with_interval(percent(right), ends or wilson(right, share * len(scored.rows)))

    return ReportTable(
        f"Target accuracy: {scored.dataset}",
        words("Target", "Rows accepted (%)", "Of them right (%)"),
        [
            [Cell(f"{target:.0%}"), percent(outcome[0]), accuracy(*outcome)]
            for target, outcome in sorted(targets.items())
        ],
        "What lexigraph predict --target-accuracy accepts of these rows. In brackets, a 95% interval.",
        scored.subject,
    )
