"""Platt scaling: a straight line from the log-odds that a model states to those that it achieves."""

from dataclasses import field
from typing import Self

import numpy as np

from lexigraph.parts import Part

# Where a fit starts, and how hard each number is held there. Some tens of rows outweigh that.
SLOPE, SLOPE_PULL, SHIFT_PULL, WEIGHT_PULL = 0.85, 15.0, 5.0, 5.0
LEAST_SLOPE = 0.1  # so that the surer of two rows stays the surer
MOST_LOG_ODDS = 30


class Platt(Part, kind="confidence/platt"):
    slope: float = 1.0
    shift: float = 0.0
    weights: list[float] = field(default_factory=list)  # of further signs that a row is right

    def __call__(self, log_odds: np.ndarray, signs: np.ndarray | None = None) -> np.ndarray:
        bounds = -MOST_LOG_ODDS, MOST_LOG_ODDS
        further = signs @ np.array(self.weights, signs.dtype) if signs is not None and self.weights else 0
        return (self.slope * log_odds.clip(*bounds) + self.shift + further).clip(*bounds)

    @classmethod
    def fit(
        cls,
        log_odds: np.ndarray,
        right: np.ndarray,
        signs: np.ndarray | None = None,
        usual_weights: tuple[float, ...] = (),
    ) -> Self:
        """`signs` is rows × signs. None of them can count against a row."""
        from scipy.optimize import minimize
        from scipy.special import expit

        smoothing, count = 1 / (len(right) + 2), len(usual_weights)
        targets = right * (1 - smoothing) + smoothing / 2
        signs = np.empty((len(right), 0)) if signs is None else signs
        centre = signs.mean(0, np.float64)
        stated = log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
        design = np.column_stack([stated, np.ones(len(right)), signs - centre])
        start = np.array([SLOPE, 0, *usual_weights])
        pulls = np.array([SLOPE_PULL, SHIFT_PULL, *[WEIGHT_PULL] * count])

        def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
            mapped, moved = design @ line, line - start
            value = (np.logaddexp(0, mapped) - targets * mapped).sum() + pulls @ moved**2
            return value, (expit(mapped) - targets) @ design + 2 * pulls * moved

        bounds = [(LEAST_SLOPE, None), (None, None), *[(0, None)] * count]
        slope, shift, *weights = minimize(loss, start, jac=True, bounds=bounds).x.tolist()
        return cls(slope=slope, shift=shift - float(centre @ weights), weights=weights)
