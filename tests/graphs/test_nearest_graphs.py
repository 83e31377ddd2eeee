import dataclasses

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.neighbors import NearestNeighbors

from lexigraph.core.storage.cache import Cache
from lexigraph.features.tfidf import TfIdf
from lexigraph.graphs import nearest as search
from lexigraph.graphs.knn import Knn
from lexigraph.graphs.word_knn import word_weights
from toys import documents_of

VECTORS = np.random.default_rng(0).normal(size=(60, 5)).astype(np.float32)


def distances(stored, count, new=None):
    found = NearestNeighbors(n_neighbors=count, metric="cosine").fit(stored)
    return found.kneighbors_graph(new, mode="distance").toarray()


@pytest.mark.parametrize("layout", [np.array, csr_array])
@pytest.mark.parametrize("new", [None, VECTORS[50:]], ids=["stored", "new"])
def test_neighbours_are_scikit_learns(layout, new, monkeypatch):
    monkeypatch.setattr(search, "SIMILARITIES_PER_BLOCK", 7 * 50)
    asking = None if new is None else search.unit_length(layout(new))
    found = search.nearest(search.unit_length(layout(VECTORS[:50])), 4, asking)
    expected = distances(VECTORS[:50], 4, new)
    np.testing.assert_allclose(found.toarray(), np.where(expected, 1 - expected, 0), atol=1e-5)


def test_word_weights_follow_defferrard():
    apart = distances(VECTORS, 4)
    weights = np.where(apart, np.exp(-(apart**2) / apart.max(1).mean() ** 2), 0)
    np.testing.assert_allclose(word_weights(VECTORS, 4).toarray(), np.maximum(weights, weights.T), atol=1e-5)


def test_knn_links_like_texts_and_attaches_new_ones(tmp_path):
    graph = Knn(vectors=TfIdf(min_count=1, max_words=9, sublinear=False), neighbours=10, weight=0.5)
    documents = documents_of(["a", "a", "b", ""])
    for _ in range(2):  # the second time from the cache
        graph = graph.unfitted()
        adjacency = graph.fit_cached(documents, Cache(tmp_path))
        expected = np.zeros((4, 4))
        expected[0, 1] = expected[1, 0] = 0.5
        np.testing.assert_allclose(adjacency.weights().toarray(), expected, atol=1e-6)
    new = documents_of(["b", "unknown"])
    np.testing.assert_allclose(graph.reach(new).toarray(), [[0, 0, 0.5, 0], [0, 0, 0, 0]])
    assert graph.attach(new).unlinked.tolist() == [False, True]
    changed = dataclasses.replace(documents, tokens=documents_of(["a", "b", "b", ""]).tokens)
    assert graph.rewire(changed, adjacency).weights().nonzero()[0].tolist() == [1, 2]
