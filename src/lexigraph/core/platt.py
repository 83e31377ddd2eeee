"""Platt scaling: a straight line from the log-odds that a model states to those that it achieves."""

from typing import Self

import numpy as np

from lexigraph.parts import Part

PULL = 5.0  # towards changing nothing; some tens of rows outweigh it
LEAST_SLOPE = 0.1  # so that the surer of two rows stays the surer
MOST_LOG_ODDS = 30


class Platt(Part, kind="confidence/platt"):
    slope: float = 1.0
    shift: float = 0.0

    def __call__(self, log_odds: np.ndarray) -> np.ndarray:
        bounds = -MOST_LOG_ODDS, MOST_LOG_ODDS
        return (self.slope * log_odds.clip(*bounds) + self.shift).clip(*bounds)

    @classmethod
    def fit(cls, log_odds: np.ndarray, right: np.ndarray) -> Self:
        from scipy.optimize import minimize

        smoothing = 1 / (len(right) + 2)
        targets, stated = right * (1 - smoothing) + smoothing / 2, log_odds.astype(np.float64)

        def loss(line: np.ndarray) -> float:
            mapped = cls(slope=line[0], shift=line[1])(stated)
            return (np.logaddexp(0, mapped) - targets * mapped).sum() + PULL * np.square(line - (1, 0)).sum()

        slope, shift = minimize(loss, (1, 0), bounds=[(LEAST_SLOPE, None), (None, None)]).x.tolist()
        return cls(slope=slope, shift=shift)
