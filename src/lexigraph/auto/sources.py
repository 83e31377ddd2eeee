"""Sources of evidence. Each learns from the labels it is shown, and scores the shortlists of other rows.

Notation: X is the source's view, and Y the shown labels (stored rows × classes, empty in the other rows).
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lexigraph.auto.shortlist import Shortlist
from lexigraph.auto.training_set import TrainingSet
from lexigraph.ops.products import scaled_unit_rows
from lexigraph.ops.svm import Solver
from lexigraph.parts import Count, NonNegative, Part, Positive, Share, fitted

LEAST_WEIGHT, TOLERANCE = 0.01, 0.03
MOST_LABELLED = 0.95  # of the rows, for self-training
# With so many classes, one in this many is fitted first, to see how small a weight will be kept.
MANY_CLASSES, PILOT_STEP = 10_000, 31


class Source(Part):
    name: str
    view: str
    relation: str | None = None
    prior: NonNegative = 0.0  # the weight of its score in a logit, before the blender has learned better

    def reads(self, view: str) -> bool:
        return view != "dense"

    def fit(self, view: Any, training: TrainingSet) -> None:
        raise NotImplementedError

    def scores(self, view: Any, shortlist: Shortlist) -> np.ndarray:
        """One for each of `shortlist.classes`, float32."""
        raise NotImplementedError


class TermVotes(Source, kind="auto/term_votes"):
    """The votes that made the shortlist."""

    def fit(self, view: Any, training: TrainingSet) -> None:
        pass

    def scores(self, view: Any, shortlist: Shortlist) -> np.ndarray:
        return shortlist.votes


class Linear(Source):
    """X Wᵀ."""

    class_weights: csr_array = fitted()  # W: classes × columns

    def scores(self, view: csr_array, shortlist: Shortlist) -> np.ndarray:
        return shortlist.product(view, self.class_weights)

    def restore(self, state: Mapping[str, Any]) -> None:
        if "weights" in state:  # formats 1 and 2 have Wᵀ
            state = {**state, "class_weights": csr_array(state["weights"].T)}
        super().restore(state)


class Svm(Linear, kind="auto/svm"):
    """For each class, its own rows against the other rows that shortlist it."""

    penalty: Positive = 0.5
    passes: Count = 3  # more bring the dual closer to its optimum, and no more accuracy
    max_weights: Count = 3_000_000

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        solver = Solver(self.penalty, self.passes, TOLERANCE, LEAST_WEIGHT, training.problem.seed)
        margins = np.tile([0, 1], (len(training.labels.sizes), 1))  # so a text with no known term scores 0
        if len(margins) > MANY_CLASSES:  # all their small weights would take gigabytes
            pilot = np.abs(solver.fit(view, training.examples[::PILOT_STEP], margins[::PILOT_STEP])[0].data)
            if (kept := 1.3 * self.max_weights / PILOT_STEP) < len(pilot):
                solver = solver._replace(least_weight=float(np.quantile(pilot, 1 - kept / len(pilot))))
        weights, _ = solver.fit(view, training.examples, margins)
        self.class_weights = largest(weights, np.abs(weights.data), self.max_weights)


class WeightedSvm(Svm, kind="auto/weighted_svm"):
    """An SVM on terms scaled by how informative they are."""

    scales: np.ndarray = fitted()

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        known, labels = training.scales.get(self.view), training.labels
        self.scales = labels.term_scales(labels.counts(view)) if known is None else known
        super().fit(scaled_unit_rows(view, self.scales), training)

    def scores(self, view: csr_array, shortlist: Shortlist) -> np.ndarray:
        return super().scores(scaled_unit_rows(view, self.scales), shortlist)


class SelfTrainedSvm(WeightedSvm, kind="auto/self_taught_svm"):
    """It also learns from the surer guesses, and so picks up words that only unlabelled rows use."""

    surest: Share = 0.8  # the share of the guesses that it takes as labels

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        guessed = ~training.labels.shown & (np.diff(training.beliefs.indptr) > 0)  # none, if it goes first
        # With hardly any unlabelled rows, only the folds would self-train, and mislead the blender.
        guessed &= training.problem.labelled.mean() < MOST_LABELLED
        others = np.flatnonzero(guessed).astype(np.int32)
        firsts = training.beliefs.indptr[others]  # a row's guesses come likeliest first
        surest = np.argsort(-training.beliefs.data[firsts], kind="stable")[: int(self.surest * len(others))]
        guesses = np.ones(len(surest), np.float32), (others[surest], training.beliefs.indices[firsts[surest]])
        labels = training.labels.matrix
        super().fit(view, training.with_labels(labels + csr_array(guesses, labels.shape)))


class NaiveBayes(Linear, kind="auto/naive_bayes"):
    """X (ln p(term | class) - ln p(term | the other classes)), from the smoothed counts YᵀX.

    Where a class never has a term, the weight is a part for the term plus a part for the class. Only the
    differences from that are stored, and they are as sparse as the counts.
    """

    smoothing: Positive = 0.01
    max_weights: Count = 3_000_000

    by_term: np.ndarray = fitted()
    by_class: np.ndarray = fitted()

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        counts = training.labels.sums(view)
        totals, masses, added = counts.sum(0), counts.sum(1), self.smoothing * max(view.shape[1], 1)
        self.by_term = -np.log1p(totals / self.smoothing)
        self.by_class = np.log((masses.sum() - masses + added) / (masses + added))
        totals = totals[counts.indices]
        others = np.maximum(totals - counts.data, 0) + self.smoothing
        counts.data = np.log((1 + counts.data / self.smoothing) * (totals + self.smoothing) / others)
        self.class_weights = largest(counts, counts.data, self.max_weights)

    def scores(self, view: csr_array, shortlist: Shortlist) -> np.ndarray:
        scores = super().scores(view, shortlist)
        scores += (view @ self.by_term)[:, None]
        scores += view.sum(1)[:, None] * self.by_class[shortlist.classes]
        return scores


class Shares(Linear, kind="auto/shares"):
    """Over a row's terms, √(the share of the term's rows that have the class)."""

    max_weights: Count = 1_000_000

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        shares = training.labels.sums(view)
        shares.data = np.sqrt(shares.data / (shares.sum(0) + 1)[shares.indices])
        self.class_weights = largest(shares, shares.data, self.max_weights)


class Names(Linear, kind="auto/names"):
    """The cosine of the text and the class's own name."""

    def reads(self, view: str) -> bool:
        return view == "ngrams"

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        self.class_weights = training.problem.names


def largest(matrix: csr_array, sizes: np.ndarray, limit: int) -> csr_array:
    """About `limit` entries at most: those with the largest `sizes`. It may overwrite `matrix`."""
    if matrix.nnz <= limit:
        return matrix
    matrix.data *= sizes >= np.quantile(sizes[:: 1 + len(sizes) // 100_000], 1 - limit / len(sizes))
    matrix.eliminate_zeros()
    return matrix.copy()  # which frees the rest
