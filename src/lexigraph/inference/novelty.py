"""The chance that a row has none of the labelled classes, learned from which rows have a label.

A row of a labelled class has its label at some rate r, and a row of any other class never has one, so
P(labelled) = r (1 - chance), as in Elkan and Noto (2008). Rows that match a name and are labelled as
often as any others are therefore no missing class, however well they match.
"""

import numpy as np
from scipy.special import expit, logit

from lexigraph.parts import Part

# How far the table is expected to move a weight, as a share of it, and a class's log-odds.
WEIGHT_SPREAD, SHIFT_SPREAD = 0.4, 1.0
RATE_SPREAD = 3.0  # of the log-odds of r, from those of the share of all rows that are labelled


class Novelty(Part, kind="confidence/novelty"):
    weights: np.ndarray  # of a row's signs
    shifts: np.ndarray  # for each class, of the log-odds of the rows that match it best
    rate: float

    def __call__(self, signs: np.ndarray, classes: np.ndarray, shift: np.ndarray | float = 0) -> np.ndarray:
        return expit(signs @ self.weights + self.shifts[classes] + shift)

    def refitted(self, signs: np.ndarray, classes: np.ndarray, labelled: np.ndarray) -> "Novelty":
        """The likeliest model near this one. The fewer the labels, the less it moves."""
        from scipy.optimize import minimize

        count, centre = len(self.weights), signs.mean(0)
        spreads = np.r_[WEIGHT_SPREAD * np.abs(self.weights), np.full(len(self.shifts), SHIFT_SPREAD)]

        def moved(steps: np.ndarray) -> Novelty:
            """A weight turns about the mean of its sign, so that it does not shift every row."""
            turns, shifts = np.split(steps[:-1] * spreads, [count])
            rate = float(expit(logit(self.rate) + RATE_SPREAD * steps[-1]))
            return Novelty(
                weights=self.weights + turns, shifts=self.shifts + shifts - centre @ turns, rate=rate
            )

        def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
            model = moved(steps)
            chances = model(signs, classes)
            shown = (model.rate * (1 - chances)).clip(1e-12, 1 - 1e-12)
            slopes = np.where(labelled, -1, shown / (1 - shown))  # of the loss, in ln(shown)
            by_row = -slopes * chances
            gradient = (
                spreads * np.r_[by_row @ (signs - centre), np.bincount(classes, by_row, len(self.shifts))]
            )
            value = -np.log(np.where(labelled, shown, 1 - shown)).sum() + steps @ steps / 2
            return value, np.r_[gradient, RATE_SPREAD * (1 - model.rate) * slopes.sum()] + steps

        start = np.zeros(len(spreads) + 1)
        return moved(minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x)
