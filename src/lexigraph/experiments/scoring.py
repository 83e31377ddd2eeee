"""The figures of a run: each split's scores with their intervals, and what unlabelled rows should score."""

from collections.abc import Mapping, Sequence

import numpy as np

from lexigraph.core.intervals import Z, f1_intervals, mean_interval
from lexigraph.core.metrics import level_matches, matches
from lexigraph.core.task import Task
from lexigraph.inference.calibration import Calibration
from lexigraph.text import copies
from lexigraph.text.copies import BLANK

# Allowances for what no held-out row can show: the final model has more labels than those that were
# scored, and the further an estimate moves from the held-out score, the more it rests on the calibration.
OTHER_MODEL, OTHER_ROWS = 0.008, 0.25
TARGETS = (0.8, 0.9, 0.95, 0.99)  # the target accuracies whose outcome is recorded


def scores_with_intervals(
    task: Task,
    labels: Sequence[str],
    predicted: Sequence[str],
    row_scores: Mapping[str, np.ndarray],
    leaders: np.ndarray,
    path_separator: str | None,
) -> dict[str, float]:
    """Rows with the same leader are copies, or one group."""
    units, separator = np.unique(leaders, return_inverse=True)[1], task.label_separator
    means = {**row_scores, **(level_matches(labels, predicted, path_separator) if task.exclusive else {})}
    scores = task.score(labels, predicted) | {name: float(each.mean()) for name, each in means.items()}
    means = {"accuracy": matches(labels, predicted, separator), **means}
    intervals = {name: mean_interval(each, units) for name, each in means.items() if name != "loss"}
    intervals |= f1_intervals(labels, predicted, separator, units)
    if task.exclusive:  # then the two are one score
        intervals["micro_f1"] = intervals["accuracy"]
    for name, (low, high) in intervals.items():
        scores |= {f"{name}_low": min(low, scores[name]), f"{name}_high": max(high, scores[name])}
    return scores


def twin_scores(right: np.ndarray, keys: np.ndarray, learned_keys: np.ndarray) -> dict[str, float]:
    """How many of some scored rows are copies of rows that the model learned from, and the rest's score."""
    twins = np.isin(keys, learned_keys) & (keys != BLANK)
    scores: dict[str, float] = {"twins": int(twins.sum())}
    if twins.any() and not twins.all():
        scores |= mean_score("accuracy_without_twins", right[~twins], copies.leaders(keys[~twins], None))
    return scores


def mean_score(name: str, values: np.ndarray, leaders: np.ndarray) -> dict[str, float]:
    """With its interval. Without rows there is no score."""
    if not len(values):
        return {}
    low, high = mean_interval(values, np.unique(leaders, return_inverse=True)[1])
    return {name: float(values.mean()), f"{name}_low": low, f"{name}_high": high}


def target_scores(right: np.ndarray, accepted: np.ndarray, leaders: np.ndarray) -> dict[str, float]:
    """The share of some rows that a target accepts, and how many of those are right."""
    return {"coverage": float(accepted.mean()), **mean_score("accuracy", right[accepted], leaders[accepted])}


def expected_accuracy(
    confidence: np.ndarray, leaders: np.ndarray, calibration: Calibration, foreign: float
) -> dict[str, float]:
    """The mean confidence, which follows the rows themselves where they differ from the labelled ones.

    `foreign` is the share of them that is of another kind. Those may have no known class at all.
    """
    estimate, held_out = float(confidence.mean(dtype=np.float64)), len(calibration.right)
    of_calibration = (np.square(calibration.right - calibration.confidences).sum() + 0.5) / held_out**2
    spreads = np.bincount(leaders, np.sqrt((confidence * (1 - confidence)).clip(0)))
    of_rows = np.square(spreads).sum() / len(confidence) ** 2
    moved = OTHER_ROWS * (estimate - calibration.confidences.mean())
    margin = Z * float(of_calibration + of_rows + OTHER_MODEL**2 + moved**2) ** 0.5
    unbacked = np.sort(confidence)[: int(foreign * len(confidence))].sum() / len(confidence)
    return {
        "expected_accuracy": estimate,
        "expected_accuracy_low": max(estimate - margin - float(unbacked), 0),
        "expected_accuracy_high": min(estimate + margin, 1),
    }
