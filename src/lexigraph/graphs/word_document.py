"""TextGCN's graph of documents and words (Yao et al. 2019)."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from lexigraph.console import log, progress
from lexigraph.graphs.base import Adjacency, RowGraph
from lexigraph.parts import Count, fitted
from lexigraph.stages import Documents
from lexigraph.storage.cache import Cache
from lexigraph.text.tokens import Tokens, Vocabulary

WINDOWS_PER_BLOCK = 500_000


class WordDocument(RowGraph, kind="graph/word_document"):
    """Nodes are the documents, then the words.

    document-word   count × ln(documents / documents with the word)
    word-word       ln(n_ij · windows / (n_i · n_j)) where that is positive

    n_i counts the windows with word i. n_ij counts the pairs of `positions` in a window that hold i and j,
    as TextGCN's code does, or the `windows` with both, as its paper says.
    """

    window: Count
    pairs: Literal["positions", "windows"]
    max_words: Count

    vocabulary: Vocabulary = fitted()
    idf: np.ndarray = fitted()
    rows: int = fitted()

    def announce(self) -> None:
        if len(self.vocabulary) == self.max_words:
            log.info("Cap: the graph has the %s commonest words (graph.max_words).", f"{self.max_words:,}")

    def connect(self, documents: Documents, cache: Cache) -> csr_array:
        self.vocabulary = documents.tokens.commonest(limit=self.max_words)
        tokens = documents.tokens.within(self.vocabulary)
        self.rows = len(tokens)
        self.idf = np.log(self.rows / np.bincount(tokens.counts().indices)).astype(np.float32)
        return self._joined(documents, positive_pmi(tokens, self.window, self.pairs == "windows"))

    def reconnect(self, documents: Documents, clean: Adjacency) -> csr_array:
        return self._joined(documents, clean.weights()[self.rows :, self.rows :])

    def reach(self, documents: Documents) -> csr_array:
        weights = documents.tokens.within(self.vocabulary).counts()
        weights.data *= self.idf[weights.indices]
        weights.eliminate_zeros()
        return hstack([csr_array((weights.shape[0], self.rows), dtype=np.float32), weights], format="csr")

    def _joined(self, documents: Documents, between_words: csr_array) -> csr_array:
        to_words = self.reach(documents)
        to_documents = csr_array(to_words.T)[self.rows :]
        return vstack([to_words, hstack([to_documents, between_words], format="csr")], format="csr")


def positive_pmi(tokens: Tokens, window: int, once_a_window: bool) -> csr_array:
    together, alone, windows = _window_counts(tokens, window, once_a_window)
    logs = np.log(alone)
    together.setdiag(0)
    together.eliminate_zeros()
    apart = np.repeat(logs, np.diff(together.indptr)) + logs[together.indices]
    pmi = np.log(together.data.astype(np.float64) * windows) - apart
    together.data = np.where(pmi > 1e-9, pmi, 0).astype(np.float32)  # an exact 0 can round to 1e-16
    together.eliminate_zeros()
    return together


def _window_counts(tokens: Tokens, window: int, once_a_window: bool) -> tuple[csr_array, np.ndarray, int]:
    """n_ij, which is WᵀW for the window-by-word matrix W; n_i; and the number of windows."""
    lengths = np.diff(tokens.starts)
    per_document = np.maximum(lengths - window + 1, 1)
    first_window = np.cumsum(per_document) - per_document
    starts = np.repeat(tokens.starts[:-1] - first_window, per_document) + np.arange(per_document.sum())
    sizes = np.repeat(np.minimum(lengths, window), per_document)
    together = csr_array((len(tokens.words),) * 2, dtype=np.float32)
    alone = np.zeros(len(tokens.words))
    for first in progress(range(0, len(starts), WINDOWS_PER_BLOCK), "Counting word pairs", unit=" blocks"):
        block = slice(first, first + WINDOWS_PER_BLOCK)
        ends = np.cumsum(sizes[block], dtype=np.int32)
        places = np.repeat(starts[block] - ends + sizes[block], sizes[block]) + np.arange(ends[-1])
        pieces = np.ones(len(places), np.float32), tokens.ids[places], np.insert(ends, 0, 0)
        by_word = csr_array(csr_array(pieces, shape=(len(ends), len(tokens.words))).T)
        by_word.sum_duplicates()
        alone += np.diff(by_word.indptr)
        if once_a_window:
            by_word.data[:] = 1
        together += by_word @ csr_array(by_word.T)
    return together, alone, len(starts)
