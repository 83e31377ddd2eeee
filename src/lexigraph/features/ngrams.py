"""TF-IDF of words, of pairs of words, and of the characters within words."""

import numpy as np
from scipy.sparse import csr_array, hstack

from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import move_columns
from lexigraph.features.base import Features
from lexigraph.features.tfidf import smoothed_idf
from lexigraph.ops.rows import unit_rows
from lexigraph.parts import Count, fitted
from lexigraph.stages import Documents
from lexigraph.text.tokens import Tokens, Vocabulary

BLOCK_WEIGHTS = (1.0, 0.7, 1.0)  # words, pairs, characters
LEAST_HOLDERS = (1, 2, 2)
LONGEST_WORD = 40  # characters of a word; a longer one is an address or a code

Terms = tuple[list[str], csr_array]  # names, and rows × terms counts


class Ngrams(Features, kind="features/ngrams"):
    """Three blocks of (1 + ln count) × idf, each as long as its weight, in a row scaled to length 1."""

    character_lengths: list[Count]
    max_terms: Count

    vocabularies: list[Vocabulary] = fitted()
    idfs: list[np.ndarray] = fitted()

    def reads(self, documents: Documents) -> None:
        return None

    def fit(self, documents: Documents, cache: Cache) -> csr_array:
        blocks = self._terms(documents.tokens)
        self.vocabularies, self.idfs = [], []
        for (names, counts), least in zip(blocks, LEAST_HOLDERS, strict=True):
            holders = np.bincount(counts.indices, minlength=len(names))
            kept = np.argsort(-holders, kind="stable")[
                : min(np.count_nonzero(holders >= least), self.max_terms)
            ]
            self.vocabularies.append(Vocabulary(words=[names[term] for term in kept.tolist()]))
            self.idfs.append(smoothed_idf(holders[kept], counts.shape[0]))
        return self._weighted(blocks)

    def transform(self, documents: Documents) -> csr_array:
        return self.of_tokens(documents.tokens)

    def of_tokens(self, tokens: Tokens) -> csr_array:
        return self._weighted(self._terms(tokens))

    def leading(self, features: csr_array, blocks: int) -> csr_array:
        """The first `blocks` blocks alone, in rows of length 1."""
        return unit_rows(features[:, : sum(map(len, self.vocabularies[:blocks]))])

    def _terms(self, tokens: Tokens) -> list[Terms]:
        words, spellings = tokens.counts(), Tokens.of(map(self._spelling, tokens.words))
        return [(tokens.words, words), _pairs(tokens), (spellings.words, words @ spellings.counts())]

    def _spelling(self, word: str) -> list[str]:
        word = f" {word[:LONGEST_WORD]} "
        return [word[start : start + n] for n in self.character_lengths for start in range(len(word) - n + 1)]

    def _weighted(self, blocks: list[Terms]) -> csr_array:
        weighted = []
        for (names, counts), vocabulary, idf, weight in zip(
            blocks, self.vocabularies, self.idfs, BLOCK_WEIGHTS, strict=True
        ):
            block = move_columns(counts, vocabulary.find(names), len(vocabulary))
            block.data = (1 + np.log(block.data)) * idf[block.indices]
            weighted.append(weight * unit_rows(block))
        return unit_rows(hstack(weighted, format="csr"))


def _pairs(tokens: Tokens) -> Terms:
    """Neighbouring words. An empty word stands before a text and after it."""
    words, ids = [*tokens.words, ""], tokens.ids.astype(np.int64)
    left, right = (np.insert(ids, ends, len(words) - 1) for ends in (tokens.starts[:-1], tokens.starts[1:]))
    distinct, numbers = np.unique(left * len(words) + right, return_inverse=True)
    names = [f"{words[pair // len(words)]} {words[pair % len(words)]}" for pair in distinct.tolist()]
    starts = tokens.starts + np.arange(len(tokens.starts), dtype=np.int32)
    return names, Tokens(words=names, ids=numbers.astype(np.int32), starts=starts).counts()
