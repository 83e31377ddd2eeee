"""Each source against a reference or a hand-worked case."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array, random_array

from lexigraph.auto import svm
from lexigraph.auto.kernel import Kernel
from lexigraph.auto.sources import NaiveBayes, SelfTaughtSvm, TrainingSet, WeightedSvm
from lexigraph.auto.views import link_views
from lexigraph.auto.votes import Spread, Votes
from lexigraph.ops.rows import unit_rows

X = unit_rows(random_array((200, 30), density=0.2, format="csr", dtype=np.float32, rng=0))
Y = np.eye(3, dtype=np.float32)[X.toarray().reshape(200, 3, 10).sum(2).argmax(1)]


def sparse(rows):
    return csr_array(np.array(rows, np.float32))


def taught(source, view, labels, beliefs=None):
    source = source(name="", view="")
    source.fit(view, TrainingSet(sparse(labels), None, 0, sparse(labels if beliefs is None else beliefs)))
    return source


def test_the_svm_finds_the_minimum_of_its_objective(monkeypatch):
    monkeypatch.setattr(svm, "PASSES", 100)
    monkeypatch.setattr(svm, "CLASSES_AT_ONCE", 2)

    def objective(weights, member):
        scores = X @ weights
        return (np.where(member, 1 - scores, scores).clip(0) ** 2).sum() + svm.PENALTY * weights @ weights

    expected = np.transpose([minimize(objective, np.zeros(30), args=(member,)).x for member in Y.T])
    np.testing.assert_allclose(svm.fit_svm(X, sparse(Y), 0).toarray(), expected, atol=0.02)


def test_the_svm_keeps_its_largest_weights(monkeypatch):
    whole = svm.fit_svm(X, sparse(Y), 0).toarray()
    monkeypatch.setattr(svm, "MOST_WEIGHTS", 10)
    kept = svm.fit_svm(X, sparse(Y), 0)
    np.testing.assert_array_equal(np.sort(abs(kept.data)), np.sort(abs(whole), None)[-10:])


def test_terms_are_scaled_by_their_divergence():
    counts, overall = X.sign().T @ Y, Y.mean(0)
    shares = (counts + 2 * overall) / (counts.sum(1, keepdims=True) + 2)
    expected = np.sqrt((shares * np.log(shares / overall)).sum(1))
    np.testing.assert_allclose(taught(WeightedSvm, X, Y).scales, expected, atol=1e-3)


def test_naive_bayes_equals_its_dense_formula():
    labels = np.column_stack([Y, np.arange(200) == 0, np.zeros(200)])  # a class of one row, and one of none
    counts = X.T @ labels
    within, outside = counts + 0.01, counts.sum(1, keepdims=True) - counts + 0.01
    expected = X @ (np.log(within / within.sum(0)) - np.log(outside / outside.sum(0)))
    np.testing.assert_allclose(taught(NaiveBayes, X, labels).scores(X), expected, atol=1e-3)


def test_self_teaching_learns_a_word_that_no_labelled_row_has():
    view = unit_rows(sparse([[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 0, 1]]))
    labels, beliefs = [[1, 0], [0, 1], [0, 0], [0, 0]], [[1, 0], [0, 1], [0.9, 0.1], [0.45, 0.55]]
    assert not taught(WeightedSvm, view, labels).scores(view)[3].any()
    assert taught(SelfTaughtSvm, view, labels, beliefs).scores(view)[3].argmax() == 0


def test_the_kernel_source_is_kernel_ridge_regression():
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.preprocessing import normalize

    view, shown = X.toarray(), np.arange(200) < 150
    directions = normalize(view - view.mean(0))
    reference = KernelRidge(alpha=0.1, kernel="rbf", gamma=1).fit(directions[shown], Y[shown])
    scores = taught(Kernel, view, Y * shown[:, None]).scores(view[~shown])
    np.testing.assert_allclose(scores, reference.predict(directions[~shown]), atol=0.01)


def test_votes_and_spreading_along_a_path():
    shares, labels = sparse([[0, 1, 0], [0.5, 0, 0.5], [0, 1, 0]]), [[1, 0], [0, 0], [0, 0]]
    assert taught(Votes, shares, labels).scores(shares)[:, 0] ** 2 == pytest.approx([0, 0.5, 0])
    # The first class's beliefs go from (1, 0, 0) to (0.2, 0.4, 0) to (0.52, 0.08, 0.32).
    assert taught(Spread, shares, labels).scores(shares)[:, 0] ** 2 == pytest.approx([0.08, 0.42, 0.08])


def test_the_views_of_a_relation():
    words, stored = sparse([[1, 0], [0, 1]]), sparse([[1, 0], [0, 1]])
    views = link_views(sparse([[3, 4], [0, 0]]), words, words, stored)
    np.testing.assert_allclose(views["shares"].toarray(), [[3 / 7, 4 / 7], [0, 0]], rtol=1e-6)
    np.testing.assert_allclose(views["likeness"].toarray(), [[1.03**2, 0.03**2], [0, 0]], rtol=1e-6)
    np.testing.assert_allclose(views["context"].toarray(), [[1, 0, 0.42, 0.56], [0, 1, 0, 0]], rtol=1e-6)
