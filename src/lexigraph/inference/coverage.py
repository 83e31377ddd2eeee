"""How confident a prediction must be for the accepted ones to keep a target accuracy.

Each accepted row must be as sure as the target itself, so that easy rows cannot carry hard ones
that a shift would make commoner. And the held-out rows above the threshold must be enough to vouch for it.
"""

import math

import numpy as np

# Of the mistakes that the target allows, the held-out rows may risk this much more by bad luck; at most:
SLACK, MOST_SLACK = 0.6, 0.03
CAUTION = 3  # how fast the allowed mistakes shrink as the mix of classes shifts


def under_shift(target: float, class_shift: float) -> float:
    """What to ask of held-out rows, so that rows with another mix of classes keep the target."""
    return 1 - (1 - target) / (1 + CAUTION * class_shift)


def threshold_for(target: float, confidences: np.ndarray, right: np.ndarray) -> float:
    """From held-out rows. Infinity if there is none that they vouch for."""
    confidences, rows, accuracies = _sure_rows(target, confidences, right)
    passing = np.flatnonzero(rows >= rows_needed(target, accuracies))
    if not len(passing):
        return math.inf
    return target if passing[-1] == len(rows) - 1 else float(confidences[passing[-1]])


def growth_needed(target: float, confidences: np.ndarray, right: np.ndarray) -> float:
    """How many times as many held-out rows, of the same kind, would give a threshold. It may be infinite."""
    _, rows, accuracies = _sure_rows(target, confidences, right)
    return float((rows_needed(target, accuracies) / rows).min(initial=math.inf))


def rows_needed(target: float, accuracies: np.ndarray) -> np.ndarray:
    """For each accuracy to lie a standard error above the target less its slack, as in Wilson's interval."""
    bound = target - min(SLACK * (1 - target), MOST_SLACK)
    with np.errstate(divide="ignore"):
        return bound * (1 - bound) / np.maximum(accuracies - bound, 0) ** 2


def _sure_rows(target: float, confidences: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each possible threshold, falling, with how many rows reach it and how accurate they are.

    That is their mean confidence, which varies little between seeds, unless their record refutes it.
    """
    order = np.argsort(-confidences, kind="stable")[: np.sum(confidences >= target)]
    confidences, rows = confidences[order].astype(np.float64), np.arange(1, len(order) + 1)
    expected, found = np.cumsum(confidences) / rows, np.cumsum(right[order]) / rows
    accuracies = np.minimum(expected, found + np.sqrt(expected * (1 - expected).clip(0) / rows))
    last_of_ties = np.diff(confidences, append=-1) < 0
    return confidences[last_of_ties], rows[last_of_ties], accuracies[last_of_ties]
