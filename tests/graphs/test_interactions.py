import numpy as np
import pytest
from scipy.sparse import csr_array, random_array

from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import Relation
from lexigraph.graphs import interactions
from lexigraph.graphs.interactions import Interactions
from lexigraph.graphs.side import Side
from toys import documents_of


def logged(counts, items=None):
    counts = csr_array(counts, dtype=np.float32)
    items = items or [f"item{number}" for number in range(counts.shape[1])]
    return documents_of(["x"] * counts.shape[0], interactions=Relation(matrix=counts, targets=items))


def graph(weighting="count", rows_per_item=100, neighbours=100):
    return Interactions(weighting=weighting, rows_per_item=rows_per_item, neighbours=neighbours)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("weighting", ["count", "discounted"])
def test_within_the_bounds_it_counts_the_shared_items(seed, weighting, monkeypatch):
    monkeypatch.setattr(interactions, "PAIRS_PER_BLOCK", 30)
    counts = np.ceil(5 * random_array((25, 12), density=0.2, rng=seed).toarray())
    has = (counts > 0).astype(float)
    expected = has / (np.maximum(has.sum(0) - 1, 1) if weighting == "discounted" else 1) @ has.T
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(
        graph(weighting).connect(logged(counts), Cache()).toarray(), expected, rtol=1e-6
    )


def test_an_item_that_every_row_has_makes_few_links():
    counts = np.ones((20_000, 1))
    counts[[7, 9]] = 5
    weights = graph(rows_per_item=2, neighbours=2).connect(logged(counts), Cache())
    assert weights.nnz == 2 * (2 * 19_998 + 1)
    assert weights[[0]].indices.tolist() == [7, 9]


def test_a_new_row_reaches_stored_rows_by_item_name():
    side = Side(interactions=graph(neighbours=1))
    side.fit(logged([[1, 0], [1, 1], [0, 1]], ["tea", "cup"]), Cache())
    attached = side.attach(logged([[1, 1, 1], [0, 1, 0]], ["cup", "unknown", "tea"]))
    assert attached.matrix[[0]].indices.tolist() == [1]
    assert attached.unlinked.tolist() == [False, True]


def test_a_log_without_a_shared_item_is_refused():
    with pytest.raises(UserError, match="No two rows share an item"):
        graph().fit(logged(np.eye(3)), Cache())
