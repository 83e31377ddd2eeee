"""How confident a prediction must be for the accepted ones to reach a target accuracy."""

import numpy as np


def threshold_for(target: float, confidences: np.ndarray, right: np.ndarray) -> float:
    """The lowest confidence at which held-out rows reach `target`, or infinity if there is none.

    They must reach it by a standard error (Wilson's bound): the lowest passing cut is a lucky one.
    """
    order = np.argsort(-confidences, kind="stable")
    confidences, rows = confidences[order], np.arange(1, len(order) + 1)
    hits = np.cumsum(right[order])
    bound = (hits + 0.5 - np.sqrt(hits * (rows - hits) / rows + 0.25)) / (rows + 1)
    last_of_ties = np.append(confidences[1:] < confidences[:-1], True)
    passing = np.flatnonzero((bound >= target) & last_of_ties)
    return float(confidences[passing[-1]]) if len(passing) else np.inf
