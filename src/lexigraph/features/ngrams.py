"""TF-IDF of words, of pairs of words, and of the characters within words. Terms go by 64-bit hashes."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.storage.cache import Cache
from lexigraph.features.base import Features
from lexigraph.features.tfidf import smoothed_idf
from lexigraph.parts import Count, fitted
from lexigraph.stages import Documents
from lexigraph.text.copies import FEWEST_TEXTS, distinct_rows
from lexigraph.text.tokens import Tokens

BLOCK_WEIGHTS = (1.0, 0.7, 1.0)  # words, pairs, characters
LEAST_ROWS = (1, 2, 2)  # distinct texts that must have a term


class Ngrams(Features, kind="features/ngrams"):
    """Three blocks of (1 + ln count) × idf, each as long as its weight, in a row scaled to length 1."""

    character_lengths: list[Count]
    max_terms: Count

    hashes: list[np.ndarray] = fitted()  # of each block's terms, commonest first
    idfs: list[np.ndarray] = fitted()

    def reads(self, documents: Documents) -> None:
        return None

    def fit(self, documents: Documents, cache: Cache) -> csr_array:
        from lexigraph.ops.terms import Terms  # imports Numba

        terms = Terms(documents.tokens, self.character_lengths)
        distinct, numbers = zip(
            *(np.unique(block, return_inverse=True) for block in terms.hashes), strict=True
        )
        self.hashes, self.idfs, columns = [], [], []
        # Copies would keep all of a text's own terms, and its row would be scaled unlike a new text's.
        firsts = distinct_rows(documents.keys)
        copies = np.delete(
            np.arange(len(documents.keys)), firsts if len(firsts) >= FEWEST_TEXTS else slice(None)
        )
        for block, rows in enumerate(terms.document_frequencies(numbers, list(map(len, distinct)), copies)):
            count = min(int(np.sum(rows >= LEAST_ROWS[block])), self.max_terms)
            kept, places = np.argsort(-rows, kind="stable")[:count], np.full(len(rows), -1)
            places[kept] = np.arange(count)
            self.hashes.append(distinct[block][kept])
            self.idfs.append(smoothed_idf(rows[kept], len(documents.tokens) - len(copies)))
            columns.append(places[numbers[block]])
        return terms.tfidf(columns, self.idfs, BLOCK_WEIGHTS)

    def transform(self, documents: Documents) -> csr_array:
        return self.of_tokens(documents.tokens)

    def of_tokens(self, tokens: Tokens) -> csr_array:
        from lexigraph.ops.terms import Terms

        terms = Terms(tokens, self.character_lengths)
        columns = [table.find(block) for table, block in zip(self._tables, terms.hashes, strict=True)]
        return terms.tfidf(columns, self.idfs, BLOCK_WEIGHTS)

    def leading(self, features: csr_array, blocks: int) -> csr_array:
        """The first `blocks` blocks alone, in rows of length 1."""
        from lexigraph.ops.products import scaled_unit_rows

        width = sum(map(len, self.hashes[:blocks]))
        return scaled_unit_rows(features[:, :width], np.ones(width, np.float32))

    def restore(self, state: Mapping[str, Any]) -> None:
        if "vocabularies" in state:  # formats 1 and 2 have the terms themselves
            from lexigraph.ops.terms import text_hashes

            state = {**state, "hashes": [text_hashes(each.words) for each in state["vocabularies"]]}
        super().restore(state)
        if state and [*map(len, self.hashes)] != [*map(len, self.idfs)]:  # compiled loops trust their indices
            raise ValueError("the n-grams and their weights differ in number")

    @cached_property
    def _tables(self) -> list[Any]:
        from lexigraph.ops.terms import HashTable

        return list(map(HashTable, self.hashes))
