"""Each source against a reference or a hand-worked case."""

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from lexigraph.auto.kernel import Kernel
from lexigraph.auto.shortlist import Shortlist
from lexigraph.auto.sources import NaiveBayes, SelfTrainedSvm, Shares, Svm, WeightedSvm
from lexigraph.auto.training_set import Labels, Problem, TrainingSet
from lexigraph.auto.views import link_views
from lexigraph.auto.votes import Spread, Votes
from lexigraph.ops.products import strongest
from lexigraph.ops.rows import unit_rows

X = unit_rows(random_array((200, 30), density=0.2, format="csr", dtype=np.float32, rng=0))
Y = np.eye(3, dtype=np.float32)[X.toarray().reshape(200, 3, 10).sum(2).argmax(1)]


def sparse(rows):
    return csr_array(np.array(rows, np.float32))


def fitted(source, view, labels, beliefs=None, **settings):
    """The source, and its scores for every class."""
    source, shown = source(name="", view="", **settings), Labels(sparse(labels))
    every = Shortlist.of_all(*shown.matrix.shape)
    beliefs = strongest(sparse(labels if beliefs is None else beliefs), 8)
    source.fit(view, TrainingSet(Problem(np.ones(len(labels), bool), None, None, 0), shown, every, beliefs))
    return source, source.scores(view, every)


def test_an_svm_keeps_its_largest_weights():
    whole, kept = (fitted(Svm, X, Y, max_weights=limit)[0].class_weights for limit in (1000, 10))
    np.testing.assert_array_equal(np.sort(abs(kept.data)), np.sort(abs(whole.data))[-10:])


def test_a_class_trains_against_the_shown_rows_that_list_it():
    votes, labels = (
        strongest(sparse([[1, 0.01, 0], [1, 0, 2], [1, 1, 0]]), 2),
        Labels(sparse([[1, 0, 0], [0, 1, 0], [0] * 3])),
    )
    lists = [Shortlist.of(votes, 2, np.arange(3), least_share) for least_share in (0, 0.1)]
    signs = [TrainingSet(None, labels, each, None).examples.sign().toarray().T.tolist() for each in lists]
    assert signs == [[[1, -1, 0], [-1, 1, -1], [0, 0, 0]], [[1, 0, 0], [-1, 1, -1], [0, 0, 0]]]


def test_a_shortlist_takes_new_proposals_in_order_and_then_the_filler():
    filler = np.array([0, 4, 2, 1, 3])
    shortlist = Shortlist.of(sparse([[0, 0, 0, 7, 0], [0] * 5]), 1, filler)
    longer = shortlist.extended(strongest(sparse([[0, 1, 2, 5, 0], [0] * 5]), 3), 3, filler)
    assert (longer.classes.tolist(), longer.votes.tolist()) == (
        [[3, 2, 1], [0, 4, 2]],
        [[7, 0, 0], [0, 0, 0]],
    )
    assert longer.scored.tolist() == [[True, True, True], [True, False, False]]


def test_shares_of_a_category():
    view, labels = sparse([[1, 0]] * 3 + [[0, 1]]), [[1, 0], [1, 0], [0, 1], [0, 0]]
    np.testing.assert_allclose(fitted(Shares, view, labels)[1][2:] ** 2, [[0.5, 0.25], [0, 0]], rtol=1e-6)


def test_terms_are_scaled_by_their_divergence():
    counts, overall = X.sign().T @ Y, Y.mean(0)
    shares = (counts + 2 * overall) / (counts.sum(1, keepdims=True) + 2)
    expected = np.sqrt((shares * np.log(shares / overall)).sum(1))
    np.testing.assert_allclose(fitted(WeightedSvm, X, Y)[0].scales, expected, atol=1e-3)


def test_naive_bayes_equals_its_dense_formula():
    labels = np.column_stack([Y, np.arange(200) == 0, np.zeros(200)])  # a class of one row, and one of none
    counts = X.T @ labels
    within, outside = counts + 0.01, counts.sum(1, keepdims=True) - counts + 0.01
    expected = X @ (np.log(within / within.sum(0)) - np.log(outside / outside.sum(0)))
    np.testing.assert_allclose(fitted(NaiveBayes, X, labels)[1], expected, atol=1e-3)


def test_self_teaching_learns_a_word_that_no_labelled_row_has():
    view = unit_rows(sparse([[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 0, 1]]))
    labels, beliefs = [[1, 0], [0, 1], [0, 0], [0, 0]], [[1, 0], [0, 1], [0.9, 0.1], [0.45, 0.55]]
    assert not fitted(WeightedSvm, view, labels)[1][3].any()
    assert fitted(SelfTrainedSvm, view, labels, beliefs)[1][3].argmax() == 0


def test_the_kernel_source_is_kernel_ridge_regression():
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.preprocessing import normalize

    view, shown = X.toarray(), np.arange(200) < 150
    directions = normalize(view - view.mean(0))
    reference = KernelRidge(alpha=0.1, kernel="rbf", gamma=1).fit(directions[shown], Y[shown])
    scores = fitted(Kernel, view, Y * shown[:, None])[1][~shown]
    np.testing.assert_allclose(scores, reference.predict(directions[~shown]), atol=0.01)


def test_votes_and_spreading_along_a_path():
    shares, labels = sparse([[0, 1, 0], [0.5, 0, 0.5], [0, 1, 0]]), [[1, 0], [0, 0], [0, 0]]
    assert fitted(Votes, shares, labels)[1][:, 0] ** 2 == pytest.approx([0, 0.5, 0])
    # The first class's beliefs go from (1, 0, 0) to (0.2, 0.4, 0) to (0.52, 0.08, 0.32).
    assert fitted(Spread, shares, labels)[1][:, 0] ** 2 == pytest.approx([0.08, 0.42, 0.08])


def test_the_views_of_a_relation():
    words, stored = sparse([[1, 0], [0, 1]]), sparse([[1, 0], [0, 1]])
    views = link_views(sparse([[3, 4], [0, 0]]), words, words, stored)
    np.testing.assert_allclose(views["shares"].toarray(), [[3 / 7, 4 / 7], [0, 0]], rtol=1e-6)
    np.testing.assert_allclose(views["likeness"].toarray(), [[1.03**2, 0.03**2], [0, 0]], rtol=1e-6)
    np.testing.assert_allclose(views["context"].toarray(), [[1, 0, 0.42, 0.56], [0, 1, 0, 0]], rtol=1e-6)
