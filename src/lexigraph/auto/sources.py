"""Sources of evidence. Each learns from the labels it is shown, and scores every class for other rows.

Notation: X is the source's view, and Y the shown labels (stored rows × classes, empty in the other rows).
"""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lexigraph.auto.svm import fit_svm
from lexigraph.ops.matrices import dense_product
from lexigraph.ops.rows import unit_rows
from lexigraph.parts import Part, fitted


@dataclass(frozen=True)
class TrainingSet:
    """What a source may learn from, besides its view."""

    labels: csr_array  # Y
    names: csr_array  # classes × n-grams
    seed: int
    beliefs: csr_array  # Y, with guesses in the other rows once the first source has made them

    @cached_property
    def rows(self) -> np.ndarray:
        """Whose labels are shown."""
        return np.flatnonzero(np.diff(self.labels.indptr))

    @cached_property
    def others(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.labels.indptr) == 0)

    def hiding(self, hidden: np.ndarray) -> "TrainingSet":
        """Without the labels of the rows where `hidden` is true."""
        labels = csr_array(self.labels * ~hidden[:, None])
        labels.eliminate_zeros()
        return dataclasses.replace(self, labels=labels, beliefs=labels)


class Source(Part):
    name: str
    view: str
    relation: str | None = None
    prior: float = 0.0  # the weight of its score in a logit, before the blender has learned better

    def fit(self, view: Any, training: TrainingSet) -> None:
        raise NotImplementedError

    def scores(self, view: Any) -> np.ndarray:
        """Rows × classes, float32."""
        raise NotImplementedError


class Linear(Source):
    """X W."""

    weights: csr_array = fitted()

    def scores(self, view: csr_array) -> np.ndarray:
        return dense_product(view, self.weights)


class Svm(Linear, kind="auto/svm"):
    def fit(self, view: csr_array, training: TrainingSet) -> None:
        self.weights = fit_svm(view[training.rows], training.labels[training.rows], training.seed)


class WeightedSvm(Svm, kind="auto/weighted_svm"):
    """An SVM on terms scaled by how much they tell: √KL(classes of the term's rows ‖ classes of all rows)."""

    scales: np.ndarray = fitted()

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        counts = csr_array(view.sign().T @ training.labels)
        overall = (training.labels.sum(0) / training.labels.sum())[counts.indices]
        # Two imagined rows with the overall shares, so that a rare term tells little.
        totals = counts.sum(1) + 2
        shares = (counts.data + 2 * overall) / np.repeat(totals, np.diff(counts.indptr))
        # A class without the term has the ratio 2 / total; the stored entries correct for the rest.
        counts.data = shares * np.log1p(counts.data / (2 * overall))
        self.scales = np.sqrt(np.maximum(counts.sum(1) + np.log(2 / totals), 1e-4)).astype(np.float32)
        super().fit(self._scaled(view), training)

    def scores(self, view: csr_array) -> np.ndarray:
        return super().scores(self._scaled(view))

    def _scaled(self, view: csr_array) -> csr_array:
        return unit_rows(
            csr_array((view.data * self.scales[view.indices], view.indices, view.indptr), view.shape)
        )


class SelfTaughtSvm(WeightedSvm, kind="auto/self_taught_svm"):
    """It also learns from the surer guesses, and so picks up words that only unlabelled rows use."""

    surest: float = 0.8  # the share of the guesses that it takes as labels

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        sureness = training.beliefs.max(1).toarray()[training.others]
        rows = training.others[np.argsort(-sureness, kind="stable")[: int(self.surest * len(sureness))]]
        guesses = np.ones(len(rows), np.float32), (rows, training.beliefs.argmax(1)[rows])
        labels = training.labels + csr_array(guesses, training.labels.shape)
        super().fit(view, dataclasses.replace(training, labels=labels))


class NaiveBayes(Linear, kind="auto/naive_bayes"):
    """X (ln p(term | class) - ln p(term | the other classes)), from the smoothed counts XᵀY.

    Where a class never has a term, the weight is a part for the term plus a part for the class. Only the
    differences from that are stored, and they are as sparse as the counts.
    """

    smoothing: float = 0.01

    by_term: np.ndarray = fitted()
    by_class: np.ndarray = fitted()

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        counts = csr_array(view.T @ training.labels)
        totals, masses, added = counts.sum(1), counts.sum(0), self.smoothing * max(view.shape[1], 1)
        self.by_term = -np.log1p(totals / self.smoothing)
        self.by_class = np.log((masses.sum() - masses + added) / (masses + added))
        totals = np.repeat(totals, np.diff(counts.indptr))
        others = np.maximum(totals - counts.data, 0) + self.smoothing
        counts.data = np.log1p(counts.data / self.smoothing) + np.log((totals + self.smoothing) / others)
        self.weights = counts

    def scores(self, view: csr_array) -> np.ndarray:
        scores = super().scores(view)
        scores += (view @ self.by_term)[:, None]
        scores += np.outer(view.sum(1), self.by_class)
        return scores


class Names(Linear, kind="auto/names"):
    """The cosine of the text and the class's own name."""

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        self.weights = csr_array(training.names.T)
