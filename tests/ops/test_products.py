"""The compiled loops against NumPy, on seeded random matrices."""

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.sparse import csr_array, random_array

from lexigraph.ops import compiled
from lexigraph.ops.products import sampled_product, scaled_unit_rows, strongest, top_product
from lexigraph.ops.rows import unit_rows
from lexigraph.ops.svm import Solver


@pytest.fixture(autouse=True)
def many_tasks(monkeypatch):
    monkeypatch.setattr(compiled, "WORK_PER_TASK", 50)


def drawn(rows, columns, seed, density=0.2):
    """Small whole numbers, so that sums are exact and ties are common."""
    matrix = random_array((rows, columns), density=density, format="csr", dtype=np.float32, rng=seed)
    matrix.data = np.ceil(3 * matrix.data)
    return matrix


@pytest.mark.parametrize("seed", range(8))
def test_products_equal_the_dense_ones(seed):
    rows, inner, columns = np.random.default_rng(seed).integers(1, 40, 3)
    left, right, pattern = (
        drawn(rows, inner, seed),
        drawn(inner, columns, seed + 1),
        drawn(rows, columns, seed),
    )
    expected = left.toarray() @ right.toarray()
    np.testing.assert_array_equal(top_product(left, right).toarray(), expected)
    np.testing.assert_array_equal(
        sampled_product(left, csr_array(right.T), pattern), expected[pattern.nonzero()]
    )
    top = top_product(left, right, 3)
    for row, values in enumerate(expected):
        best = [column for column in np.argsort(-values, kind="stable")[:3] if values[column]]
        assert top.indices[top.indptr[row] : top.indptr[row + 1]].tolist() == best
        assert top.data[top.indptr[row] : top.indptr[row + 1]].tolist() == values[best].tolist()


def test_the_strongest_entries_and_scaled_rows():
    matrix = csr_array(np.array([[1, 4, 4, 4], [0, 0, 0, 0], [3, 0, 0, 2]], np.float32))
    assert strongest(matrix, 2).toarray().tolist() == [[0, 4, 4, 0], [0, 0, 0, 0], [3, 0, 0, 2]]
    scaled = scaled_unit_rows(matrix, np.array([1, 0, 0, 2], np.float32)).toarray()
    np.testing.assert_allclose(scaled[1:], [[0, 0, 0, 0], [0.6, 0, 0, 0.8]], rtol=1e-6)


def test_shapes_that_would_read_past_an_array_are_refused():
    with pytest.raises(ValueError, match="shapes do not match"):
        top_product(drawn(3, 4, 0), drawn(3, 4, 0))
    with pytest.raises(ValueError, match="shapes do not match"):
        sampled_product(drawn(3, 4, 0), drawn(2, 4, 0), drawn(3, 5, 0))


X = unit_rows(drawn(200, 30, 0))
SIGNS = np.where(
    np.eye(3)[X.toarray().reshape(200, 3, 10).sum(2).argmax(1)].T, 1, -drawn(3, 200, 1, 0.6).sign().toarray()
)


@pytest.mark.parametrize("margins", [(0, 1), (1, 1)])
def test_the_svms_find_the_minimum_over_their_own_examples(margins):
    def objective(weights, signs):
        shortfalls = (np.where(signs > 0, margins[1], margins[0]) - signs * (X @ weights)).clip(0)
        return (shortfalls[signs != 0] ** 2).sum() + 0.5 * weights @ weights

    expected = [minimize(objective, np.zeros(30), args=(signs,)).x for signs in SIGNS]
    weights, solved = Solver(0.5, 500, 1e-3, 0, 0).fit(X, csr_array(SIGNS), np.tile(margins, (3, 1)))
    assert solved
    np.testing.assert_allclose(weights.toarray(), expected, atol=0.01)


def test_the_svms_do_not_depend_on_the_threads(monkeypatch):
    found = []
    for threads, work in [(1, 10**9), (3, 50)]:
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        monkeypatch.setattr(compiled, "WORK_PER_TASK", work)
        weights, solved = Solver(0.5, 2, 1e-3, 0.01, 0).fit(X, csr_array(SIGNS), np.ones((3, 2)))
        found.append(weights.toarray())
    assert not solved
    np.testing.assert_array_equal(*found)
