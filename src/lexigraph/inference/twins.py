"""A row whose text is a copy of labelled rows is as sure as copies are to agree.

Held-out rows cannot show this, because a row's copies are always held out with it.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from xxhash import xxh3_64_intdigest

from lexigraph.core.scores import Scores
from lexigraph.core.task import Task
from lexigraph.parts import Part
from lexigraph.stages import Documents
from lexigraph.text.copies import BLANK, copy_keys

USUAL_TRUST, USUAL_TEXTS = 0.75, 3  # what is assumed, and how many labelled texts with copies outweigh it


class Twins(Part, kind="confidence/twins"):
    """The arrays have an entry for each labelled row, and are sorted."""

    texts: np.ndarray  # copy keys
    answers: np.ndarray  # a code for the row's labels
    pairs: np.ndarray  # the two added
    with_cells: np.ndarray  # the copy keys, with those of the extra cells added
    accuracy: float  # the model's, without a twin
    compared: int  # distinct texts that have several labelled rows
    agreed: float  # the sum, over those, of the chance that two of their rows have the same labels
    # Distinct texts × classes, where the twins have a vote. A published model answers for itself.
    shares: csr_array | None

    @classmethod
    def of(
        cls, task: Task, keys: np.ndarray, cells: np.ndarray, labels: csr_array, accuracy: float, voting: bool
    ) -> Self:
        answers, rows = labels.astype(np.uint64) @ _codes(tuple(task.classes)), np.flatnonzero(keys != BLANK)
        texts, pairs = np.sort(keys[rows]), np.sort((keys + answers)[rows])
        copies, same = _count(texts, keys), _count(pairs, keys + answers)
        places = np.unique(keys[rows], return_inverse=True)[1], rows
        means = csr_array((1 / copies[rows], places), (places[0].max(initial=0) + 1, len(keys)), np.float32)
        copies, same = copies[copies > 1], same[copies > 1]
        return cls(
            texts=texts,
            answers=np.sort(answers),
            pairs=pairs,
            with_cells=np.sort((keys + cells)[rows]),
            accuracy=accuracy,
            compared=round(float((1 / copies).sum())),
            agreed=float(((same - 1) / (copies - 1) / copies).sum()),
            shares=means @ labels if voting else None,
        )

    @property
    def agreement(self) -> np.ndarray:
        return np.array(self.agreed / max(self.compared, 1))

    @property
    def trust(self) -> float:
        """How much of the way from the model's accuracy to certainty a twin's label goes."""
        gain = (self.agreed - self.compared * self.accuracy) / (1 - self.accuracy)
        return min(max((gain + USUAL_TRUST * USUAL_TEXTS) / (self.compared + USUAL_TEXTS), 0), 0.999)

    @cached_property
    def distinct(self) -> np.ndarray:
        return np.unique(self.texts)

    def count(self, keys: np.ndarray) -> np.ndarray:
        return _count(self.texts, keys)

    def found(self, keys: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """Whether each row has a twin. With other cells, the same text may well have another label."""
        return _count(self.with_cells, keys + cells) > 0

    def vote(self, probabilities: Scores, keys: np.ndarray) -> Scores:
        """For rows that have twins."""
        if self.shares is None:
            return probabilities
        return probabilities.mixed_with(self.shares[np.searchsorted(self.distinct, keys)], self.trust)

    def confidences(self, task: Task, probabilities: Scores, keys: np.ndarray, own: np.ndarray) -> np.ndarray:
        """For rows that have twins. `own` is the model's confidence, which the twins have inflated."""
        agreeing, trust = (
            _count(self.pairs, keys + _answers(task, probabilities)) / self.count(keys),
            self.trust,
        )
        return trust * agreeing + (1 - trust) * (trust * self.accuracy + (1 - trust) * own)

    def base_rates(self, task: Task, probabilities: Scores) -> np.ndarray:
        """The share of all labelled rows that have each row's answer."""
        return _count(self.answers, _answers(task, probabilities)) / len(self.answers)


def cell_keys(documents: Documents) -> np.ndarray:
    """A number for each row's cells in the extra columns that are in use."""
    keys = np.zeros(len(documents.tokens), np.uint64)
    for name in sorted(documents.columns):
        keys = keys * np.uint64(3) + copy_keys(documents.corpus.columns[name])
    return keys


@lru_cache(1)
def _codes(classes: Sequence[str]) -> np.ndarray:
    return np.array([xxh3_64_intdigest(name.encode(errors="replace")) for name in classes], np.uint64)


def _answers(task: Task, probabilities: Scores) -> np.ndarray:
    return (_codes(tuple(task.classes))[probabilities.classes] * task.chosen(probabilities)).sum(1)


def _count(ordered: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return np.searchsorted(ordered, keys, "right") - np.searchsorted(ordered, keys, "left")
