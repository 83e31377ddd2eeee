"""Graph-CNN's graph of words, on which each text is a signal (Defferrard et al. 2016)."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.console import log
from lexigraph.core.storage.cache import Cache
from lexigraph.features.base import WordVectors, require_word_vectors
from lexigraph.features.tfidf import TfIdf
from lexigraph.graphs.base import Graph, scaled
from lexigraph.graphs.nearest import nearest, unit_length
from lexigraph.parts import Count, fitted
from lexigraph.stages import Documents


@dataclass(frozen=True)
class WordSignals:
    matrix: csr_array  # words × words: D^-1/2 A D^-1/2, without self-loops
    signals: csr_array  # rows × words: TF-IDF


class WordKnn(Graph, kind="graph/word_knn"):
    """A_ij = exp(-d² / σ²) if either word is among the other's `neighbours` by cosine distance d.

    σ is the mean distance from a word to its farthest neighbour.
    """

    vectors: WordVectors
    neighbours: Count
    max_words: Count

    tfidf: TfIdf = fitted()
    matrix: csr_array = fitted()

    def __post_init__(self) -> None:
        require_word_vectors(self.vectors, "graph.vectors")

    def reads(self, documents: Documents) -> None:
        return None

    def fit(self, documents: Documents, cache: Cache) -> WordSignals:
        if len(documents.tokens.words) > self.max_words:
            log.info("Cap: the graph has the %s commonest words (graph.max_words).", f"{self.max_words:,}")
        tokens = documents.tokens.within(documents.tokens.commonest(limit=self.max_words))
        self.tfidf = TfIdf(min_count=1, max_words=self.max_words + 1, sublinear=True)  # capped already
        self.tfidf.learn(dataclasses.replace(documents, tokens=tokens), cache)
        vectors = self.vectors.unfitted()  # a copy: new texts need the graph only
        vectors.fit_cached(documents, cache)
        weights = word_weights(vectors.vectors(self.tfidf.vocabulary.words), self.neighbours)
        scales = weights.sum(1).clip(1e-12) ** -0.5
        self.matrix = scaled(weights, scales, scales)
        return self.attach(documents)

    def attach(self, documents: Documents) -> WordSignals:
        return WordSignals(self.matrix, self.tfidf.transform(documents))


def word_weights(vectors: np.ndarray, neighbours: int) -> csr_array:
    links = nearest(unit_length(vectors), neighbours)
    if links.nnz:
        distances = 1 - links.data
        farthest = np.maximum.reduceat(distances, np.unique(links.indptr)[:-1])
        links.data = np.exp(-np.square(distances / farthest.mean().clip(1e-6)))
    return links.maximum(links.T)
