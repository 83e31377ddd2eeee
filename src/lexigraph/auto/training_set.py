"""What the sources of one fold learn from."""

import dataclasses
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from lexigraph.auto.shortlist import Shortlist
from lexigraph.ops.products import top_product


@dataclass(frozen=True)
class Labels:
    """Stored rows × classes, empty in the rows whose labels are unknown or hidden."""

    matrix: csr_array

    @cached_property
    def shown(self) -> np.ndarray:
        return np.diff(self.matrix.indptr) > 0

    @cached_property
    def by_class(self) -> csr_array:
        return csr_array(self.matrix.T)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.by_class.indptr).astype(np.float32)

    def hiding(self, hidden: np.ndarray) -> Self:
        matrix = csr_array(self.matrix * ~hidden[:, None])
        matrix.eliminate_zeros()
        return type(self)(matrix)

    def sums(self, view: csr_array) -> csr_array:
        """Classes × terms: the sum of each class's rows."""
        return top_product(self.by_class, view)

    def counts(self, view: csr_array) -> csr_array:
        """Classes × terms: how many of each class's rows have the term."""
        return self.sums(csr_array((np.ones_like(view.data), view.indices, view.indptr), view.shape))

    def term_scales(self, counts: csr_array) -> np.ndarray:
        """How informative each term is: √KL(the classes of the term's rows ‖ the classes of all rows)."""
        overall = np.repeat(2 * self.sizes / self.sizes.sum(), np.diff(counts.indptr))
        totals = (
            counts.sum(0) + 2
        )  # two imagined rows with the overall shares, so that a rare term says little
        # A class without the term has the ratio 2 / total; the stored entries correct for the rest.
        gains = (counts.data + overall) * np.log1p(counts.data / overall)
        gains = csr_array((gains, counts.indices, counts.indptr), counts.shape).sum(0)
        return np.sqrt(np.maximum(gains / totals + np.log(2 / totals), 1e-4))


@dataclass(frozen=True)
class Problem:
    """What is the same in every fold."""

    labelled: np.ndarray  # for each stored row, whether any fold shows its label
    sizes: np.ndarray  # for each class, ln(1 + its examples)
    names: csr_array  # classes × n-grams
    seed: int
    _results: dict[str, Any] = field(default_factory=dict)
    _lock: Any = field(default_factory=threading.Lock)

    def without(self, classes: np.ndarray) -> Self:
        """As if these classes were unheard of: without a size or a name."""
        names = csr_array(self.names * ~classes[:, None])
        names.eliminate_zeros()
        return dataclasses.replace(self, sizes=self.sizes * ~classes, names=names)

    def once(self, key: str, work: Callable[[], Any]) -> Any:
        """For work that needs no label, which the first fold to ask then does for all."""
        with self._lock:
            if key not in self._results:
                self._results[key] = work()
            return self._results[key]


@dataclass
class TrainingSet:
    problem: Problem
    labels: Labels
    shortlist: Shortlist  # of every stored row
    beliefs: csr_array  # the labels, with guesses in the other rows once the first source has made them
    scales: dict[str, np.ndarray] = field(default_factory=dict)  # by view, where they are known already

    @cached_property
    def examples(self) -> csr_array:
        """Classes × rows: positive for a class's own rows, and negative for others that shortlist it."""
        listed = self.shortlist.by_class
        shown = self.labels.shown[listed.indices].astype(np.float32)
        return 2 * self.labels.by_class - csr_array((shown, listed.indices, listed.indptr), listed.shape)

    def with_labels(self, matrix: csr_array) -> Self:
        return dataclasses.replace(self, labels=Labels(matrix), scales={})
