"""TextGCN's graph of documents and words (Yao et al. 2019)."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array, hstack, vstack

from lexigraph.core.console import log, progress
from lexigraph.core.storage.cache import Cache
from lexigraph.graphs.base import Adjacency, RowGraph
from lexigraph.ops.blocks import even_spans
from lexigraph.parts import Count, fitted
from lexigraph.stages import Documents
from lexigraph.text.tokens import Tokens, Vocabulary

PAIRS_PER_BLOCK = 20_000_000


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
        return self._adjacency(documents, positive_pmi(tokens, self.window, self.pairs == "windows"))

    def reconnect(self, documents: Documents, clean: Adjacency) -> csr_array:
        return self._adjacency(documents, clean.weights()[self.rows :, self.rows :])

    def reach(self, documents: Documents) -> csr_array:
        weights = documents.tokens.within(self.vocabulary).counts()
        weights.data *= self.idf[weights.indices]
        weights.eliminate_zeros()
        return hstack([csr_array((weights.shape[0], self.rows), dtype=np.float32), weights], format="csr")

    def _adjacency(self, documents: Documents, between_words: csr_array) -> csr_array:
        to_words = self.reach(documents)
        to_documents = csr_array(to_words.T)[self.rows :]
        return vstack([to_words, hstack([to_documents, between_words], format="csr")], format="csr")


def positive_pmi(tokens: Tokens, window: int, once_a_window: bool) -> csr_array:
    pair_counts, word_counts, windows = _window_counts(tokens, window, once_a_window)
    logs = np.log(word_counts)
    pair_counts.setdiag(0)
    pair_counts.eliminate_zeros()
    log_marginals = np.repeat(logs, np.diff(pair_counts.indptr)) + logs[pair_counts.indices]
    pmi = np.log(pair_counts.data.astype(np.float64) * windows) - log_marginals
    pair_counts.data = np.where(pmi > 1e-9, pmi, 0).astype(np.float32)  # an exact 0 can round to 1e-16
    pair_counts.eliminate_zeros()
    return pair_counts


def _window_counts(tokens: Tokens, window: int, once_a_window: bool) -> tuple[csr_array, np.ndarray, int]:
    """n_ij, n_i and the number of windows.

    The windows that contain a position start in one range. So each pair of positions is visited once,
    and counts as the overlap of their two ranges.
    """
    lengths, places, words = np.diff(tokens.starts), np.arange(len(tokens.ids)), len(tokens.words)
    per_document = np.maximum(lengths - window + 1, 1)
    document_starts = np.repeat(tokens.starts[:-1], lengths)
    begins = np.maximum(places - window + 1, document_starts)
    ends = np.minimum(places + 1, document_starts + np.repeat(per_document, lengths))
    first_begins = np.maximum(begins, _previous_positions(tokens.ids) + 1)  # skips repeats of the word
    word_counts = np.bincount(tokens.ids, np.maximum(ends - first_begins, 0), words)

    reach = max(min(window, lengths.max()) - 1, 1)
    begins, ends = (first_begins if once_a_window else begins).astype(np.int32), ends.astype(np.int32)
    later_begins = sliding_window_view(np.pad(begins, (0, reach), constant_values=len(places))[1:], reach)
    later_words = sliding_window_view(np.pad(tokens.ids, (0, reach))[1:], reach)
    forwards = csr_array((words, words), dtype=np.float32)
    blocks = even_spans(np.full(len(places), reach), PAIRS_PER_BLOCK)
    for block in progress(blocks, "Counting word pairs", unit=" blocks"):
        overlaps = np.maximum(begins[block, None], later_begins[block])
        np.subtract(ends[block, None], overlaps, out=overlaps).clip(0, out=overlaps)
        shape, numbers = (len(overlaps), words), np.arange(len(overlaps) + 1, dtype=np.int32)
        own = np.ones(len(overlaps), np.float32), tokens.ids[block], numbers
        later = overlaps.astype(np.float32).ravel(), later_words[block].ravel(), numbers * np.int32(reach)
        forwards += csr_array(csr_array(own, shape).T) @ csr_array(later, shape)
    backwards = csr_array(forwards.T)  # transposing also sorts each row
    return backwards + backwards.T, word_counts, int(per_document.sum())


def _previous_positions(ids: np.ndarray) -> np.ndarray:
    """For each position, the last one before it that has the same word, or -1."""
    order, previous = np.argsort(ids, kind="stable"), np.full(len(ids), -1)
    same = ids[order[1:]] == ids[order[:-1]]
    previous[order[1:][same]] = order[:-1][same]
    return previous
