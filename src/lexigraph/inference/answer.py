"""What a fitted pipeline says of some rows, and what it knew of them beforehand."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lexigraph.core.scores import Scores
from lexigraph.inference.familiarity import Familiarity


@dataclass(frozen=True)
class Standing:
    """How each row stands to the training data, whatever its answer."""

    familiarity: Familiarity
    unlinked: np.ndarray  # answered from its text alone, by a model that otherwise uses more
    unfamiliar: np.ndarray  # without usable evidence, or unlike every labelled row
    evidence: np.ndarray  # 0 without any, a half with only unknown words, and else 1
    keys: np.ndarray  # the copy key of a row with a labelled twin, and else BLANK

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Answer:
    probabilities: Scores
    confidence: np.ndarray  # that the likeliest class, or the whole set of labels, is right
    standing: Standing
    by_name: np.ndarray  # the likeliest class has no labelled row

    def __len__(self) -> int:
        return len(self.confidence)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @property
    def unfamiliar(self) -> np.ndarray:
        return self.standing.unfamiliar

    @property
    def familiarity(self) -> Familiarity:
        return self.standing.familiarity

    @classmethod
    def joined(cls, blocks: Iterable[Self]) -> Self:
        return _joined(list(blocks))


def _joined(blocks: list[Any]) -> Any:
    if isinstance(first := blocks[0], Scores):
        return Scores.joined(blocks)
    if not dataclasses.is_dataclass(first):
        return np.concatenate(blocks)
    return type(first)(*(_joined([getattr(block, name) for block in blocks]) for name in vars(first)))  # type: ignore[misc]
