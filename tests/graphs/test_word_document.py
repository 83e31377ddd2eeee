import math
from itertools import permutations

import numpy as np
import pytest

from lexigraph.core.storage.cache import Cache
from lexigraph.graphs import word_document
from lexigraph.graphs.word_document import WordDocument
from toys import documents_of


def slow_weights(texts, words, window, pairs):
    texts = [[word for word in text.split() if word in words] for text in texts]
    windows = [
        text[start : start + window] for text in texts for start in range(max(len(text) - window + 1, 1))
    ]
    weights, first = np.zeros((len(texts) + len(words),) * 2), len(texts)
    for (i, a), (j, b) in permutations(enumerate(words, first), 2):
        counts = [seen.count(a) * seen.count(b) for seen in windows]
        if both := sum(counts) if pairs == "positions" else np.count_nonzero(counts):
            alone = sum(a in seen for seen in windows) * sum(b in seen for seen in windows)
            weights[i, j] = max(math.log(both * len(windows) / alone), 0)
    for row, text in enumerate(texts):
        for node, word in enumerate(words, first):
            idf = math.log(len(texts) / sum(word in other for other in texts))
            weights[row, node] = weights[node, row] = text.count(word) * idf
    return weights


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("pairs", ["positions", "windows"])
def test_equals_a_slow_obvious_graph(seed, pairs, monkeypatch):
    monkeypatch.setattr(word_document, "PAIRS_PER_BLOCK", 7)
    random = np.random.default_rng(seed)
    texts = ["", *(" ".join(random.choice(list("abcdefghijkl"), random.integers(12))) for _ in range(10)), ""]
    graph = WordDocument(
        pairs=pairs, window=int(random.integers(1, 6)), max_words=int(random.integers(6, 15))
    )
    documents = documents_of(texts)
    adjacency = graph.fit(documents, Cache())

    looped = slow_weights(texts, graph.vocabulary.words, graph.window, pairs) + np.eye(
        adjacency.matrix.shape[0]
    )
    expected = looped / np.sqrt(np.outer(looped.sum(1), looped.sum(1)))
    np.testing.assert_allclose(adjacency.matrix.toarray(), expected, atol=1e-6)
    # The same texts, as new rows or after no noise at all, get the same edges.
    attached = graph.attach(documents)
    np.testing.assert_allclose(
        attached.matrix.toarray()[:, len(texts) :], expected[: len(texts), len(texts) :], atol=1e-6
    )
    np.testing.assert_allclose(attached.own, expected.diagonal()[: len(texts)], atol=1e-6)
    np.testing.assert_allclose(graph.rewire(documents, adjacency).matrix.toarray(), expected, atol=1e-6)
