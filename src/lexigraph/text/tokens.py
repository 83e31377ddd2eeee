"""Tokenised texts, and the vocabularies that stages keep."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count, pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.errors import UserError
from lexigraph.corpus import filtered_indptr, numbered, positions
from lexigraph.parts import Part


class Vocabulary(Part, kind="text/vocabulary"):
    words: list[str]

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def _index(self) -> dict[str, int]:
        return numbered(self.words)

    def find(self, words: Sequence[str]) -> np.ndarray:
        """Each word's number, or -1."""
        return positions(words, self._index)


class Tokens(Part, kind="text/tokens"):
    """Row i is `words[j] for j in ids[starts[i]:starts[i + 1]]`."""

    words: list[str]
    ids: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, rows: Iterable[Iterable[str]]) -> Self:
        index: dict[str, int] = defaultdict(count().__next__)
        ids, starts = array("i"), array("i", [0])
        for row in rows:
            ids.extend(map(index.__getitem__, row))
            starts.append(len(ids))
        return cls(words=list(index), ids=np.array(ids, np.int32), starts=np.array(starts, np.int32))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def lists(self) -> list[list[str]]:
        flat = np.array(self.words, object)[self.ids].tolist()
        return [flat[start:end] for start, end in pairwise(self.starts.tolist())]

    def frequencies(self) -> np.ndarray:
        return np.bincount(self.ids, minlength=len(self.words))

    def counts(self) -> csr_array:
        """Rows × words."""
        pieces = np.ones(len(self.ids), np.float32), self.ids, self.starts
        counts = csr_array(pieces, shape=(len(self), len(self.words)), copy=True)
        counts.sum_duplicates()
        return counts

    def commonest(self, min_count: int = 1, limit: int | None = None) -> Vocabulary:
        """The words seen at least `min_count` times, commonest first."""
        frequencies = self.frequencies()
        order = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies >= min_count)]
        if not len(order):
            raise UserError(f"No word occurs {min_count} or more times. Lower min_count, or add more text.")
        return Vocabulary(words=[self.words[word] for word in order[:limit].tolist()])

    def within(self, vocabulary: Vocabulary) -> Self:
        """The same rows, numbered by `vocabulary` and without the words that it lacks."""
        ids = vocabulary.find(self.words)[self.ids]
        known = ids >= 0
        return type(self)(words=vocabulary.words, ids=ids[known], starts=filtered_indptr(self.starts, known))
