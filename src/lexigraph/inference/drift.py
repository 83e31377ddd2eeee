"""Whether some rows, as a whole, lie further from the labelled rows than the held-out ones did."""

from dataclasses import dataclass

import numpy as np

from lexigraph.inference.familiarity import Familiarity, LabelledRows

FURTHEST = 0.2  # the share of held-out rows that counts as far
LEAST_EXCESS = 0.1  # a smaller drift is not worth a word, however certain


@dataclass
class Drift:
    labelled: LabelledRows
    rows: int = 0
    far: int = 0

    def __post_init__(self) -> None:
        held_out = self.labelled.held_out_nearness
        self.limit = min(np.quantile(held_out, FURTHEST), 0.9)  # rows that are all copies differ by rounding
        self.usual = float(np.mean(held_out <= self.limit))

    def add(self, familiarity: Familiarity) -> None:
        self.rows += len(familiarity.nearness)
        self.far += int(np.sum(familiarity.nearness <= self.limit))

    @property
    def excess(self) -> float:
        """The least share of the rows that must be of another kind, or 0 within three standard errors."""
        held_out = len(self.labelled.held_out_nearness)
        pooled = (self.far + self.usual * held_out) / (self.rows + held_out)
        error = (pooled * (1 - pooled) * (1 / max(self.rows, 1) + 1 / held_out)) ** 0.5
        more = self.far / max(self.rows, 1) - self.usual
        return more / (1 - self.usual) if more > 3 * error else 0

    def notes(self, subject: str) -> list[str]:
        if self.excess < LEAST_EXCESS:
            return []
        return [
            f"{subject} drifted from the training rows: {self.far / self.rows:.0%} are far from every "
            f"labelled row, where {self.usual:.0%} is usual. Label some of them, and train again."
        ]


def class_shift(first: np.ndarray, second: np.ndarray) -> float:
    """How far two samples' mixes of classes differ beyond chance: 1 - the cosine of their class shares."""
    left, right = (
        np.bincount(each, minlength=max(first.max(), second.max()) + 1) for each in (first, second)
    )
    pairs = [counts @ (counts - 1.0) for counts in (left, right)]  # without a row's pair with itself
    if not min(pairs):
        return 0
    return max(1 - float(left @ right / np.prod(pairs) ** 0.5 + 1 / min(pairs) ** 0.5), 0)
