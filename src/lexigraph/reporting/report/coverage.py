"""How far a run's confidence can be trusted: accuracy against coverage, and calibration."""

import numpy as np
import pandas as pd

from lexigraph.inference.coverage import threshold_for
from lexigraph.reporting.report import charts
from lexigraph.reporting.report.charts import Style
from lexigraph.reporting.report.document import Element, ReportTable, number, percent, words
from lexigraph.reporting.report.mistakes import label_sets
from lexigraph.reporting.report.run import SPLIT_NAMES, Run

TARGETS = (0.95, 0.9, 0.8, 0.99)  # the first that can be met makes the headline
MIN_ROWS_DRAWN = 20  # rows: the accuracy of fewer is mostly luck
BINS = 15
POINTS_DRAWN = 300


def outcomes(run: Run, split: str) -> pd.DataFrame:
    rows = run.predictions[split]
    right = [true == given for true, given in label_sets(rows, run.separator)]
    return pd.DataFrame({"confidence": rows["confidence"], "right": right})


def coverage_curve(rows: pd.DataFrame) -> pd.DataFrame:
    """By falling threshold: the rows at or above it, their share of all, and their accuracy."""
    totals = rows.groupby("confidence")["right"].agg(["size", "sum"])[::-1].cumsum()
    accepted = totals["size"]
    return pd.DataFrame(
        {"accepted": accepted, "coverage": accepted / len(rows), "accuracy": totals["sum"] / accepted}
    )


def thresholds(validation: pd.DataFrame) -> dict[float, float]:
    """For each target that can be met."""
    confidences, right = validation["confidence"].to_numpy(), validation["right"].to_numpy()
    levels = {target: threshold_for(target, confidences, right) for target in TARGETS}
    return {target: level for target, level in levels.items() if np.isfinite(level)}


def calibration(rows: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """Mean confidence and accuracy in bins of equal width, and the expected calibration error."""
    bins = rows.groupby(np.ceil(rows["confidence"].to_numpy() * BINS).clip(1, BINS))
    means = bins.mean()
    return means, float(np.average((means["confidence"] - means["right"]).abs(), weights=bins.size()))


def coverage_blocks(run: Run, dataset: str, style: Style) -> list[Element]:
    rows, split = outcomes(run, run.split), SPLIT_NAMES[run.split]
    levels = thresholds(outcomes(run, "val"))
    passing = {target: rows["right"][rows["confidence"] >= level] for target, level in levels.items()}
    met = {target: (len(right) / len(rows), right.mean()) for target, right in passing.items() if len(right)}
    means, error = calibration(rows)
    basis = "Thresholds are chosen on validation rows and measured on " + (
        "test rows." if run.split == "test" else "the same rows, which flatters them."
    )
    if run.separator:
        basis += " A row is right if its whole set of labels is."

    headline = f"No confidence threshold gives {min(TARGETS):.0%} accuracy on enough rows."
    with charts.drawing(f"Accuracy against coverage: {dataset}", panels=2) as (picture, (left, right)):
        curve = coverage_curve(rows)
        curve = curve[curve["accepted"] >= min(MIN_ROWS_DRAWN, len(rows))]
        curve = curve.iloc[np.unique(np.linspace(0, len(curve) - 1, POINTS_DRAWN).astype(int))]
        left.plot(100 * curve["coverage"], 100 * curve["accuracy"], color=style.colour)
        left.set(
            xlabel=f"{split} rows labelled, surest first (%)", ylabel="labelled rightly (%)", xlim=(0, 102)
        )
        for target, (share, accuracy) in list(met.items())[:1]:
            left.plot(100 * share, 100 * accuracy, "o", color=charts.INK)
            headline = (
                f"At confidence {_level(levels[target])}, {share:.1%} of {split} rows are labelled, "
                f"{accuracy:.1%} of them rightly."
            )
        right.plot([0, 100], [0, 100], ":", color=charts.FAINT)
        right.plot(100 * means["confidence"], 100 * means["right"], color=style.colour, marker=style.marker)
        right.set(xlabel="confidence (%)", ylabel="labelled rightly (%)")
    picture.note = (
        f"Right: {BINS} bins of confidence. Below the diagonal, the model is surer than it should be."
    )

    table = ReportTable(
        f"Confidence thresholds: {dataset}",
        words("Target accuracy", "Threshold", "Rows labelled (%)", "Of them right (%)"),
        [
            [*words(f"{target:.0%}"), number(levels[target], ".6g"), percent(share), percent(accuracy)]
            for target, (share, accuracy) in sorted(met.items())
        ],
        basis,
    )
    return [f"{headline} The expected calibration error is {error:.3f}.", picture, *[table] * bool(met)]


def _level(threshold: float) -> str:
    return f"{threshold:.2f}" if threshold < 0.99 else f"{threshold:.6g}"
