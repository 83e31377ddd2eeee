"""FastText's model of a word, trained in a fraction of gensim's time. The papers' models keep gensim's."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.console import log
from lexigraph.core.storage.cache import Cache
from lexigraph.features.base import WordVectors
from lexigraph.features.fasttext import auto_passes
from lexigraph.ops.rows import row_shares
from lexigraph.parts import Count, Seed, fitted
from lexigraph.stages import Documents

SUBWORD_LENGTHS = (3, 4, 5, 6)
BUCKETS_PER_WORD, MOST_BUCKETS = 8, 100_000
SUBSAMPLE = 1e-3  # the share of the corpus beyond which a word is often skipped
NOISE_WORDS = 1_000_003


class QuickFastText(WordVectors, kind="features/quick_fasttext"):
    """A word is the mean of the buckets that it and its character n-grams are hashed to."""

    dimensions: Count
    max_rows: Count
    seed: Seed

    buckets: np.ndarray = fitted()  # it has no columns if the corpus was too large

    def announce(self) -> None:
        if not self.buckets.shape[1]:
            log.info("Cap: no word vectors beyond %s rows (features.max_rows).", f"{self.max_rows:,}")

    def learn(self, documents: Documents, cache: Cache) -> None:
        from lexigraph.ops.skip_gram import train  # imports Numba

        tokens, random = documents.tokens, np.random.default_rng(self.seed)
        counts = tokens.frequencies() * (tokens.frequencies() > 1)
        width = self.dimensions if len(tokens) <= self.max_rows else 0
        shape = min(BUCKETS_PER_WORD * int(np.count_nonzero(counts)) + 1000, MOST_BUCKETS), width
        self.buckets = (random.random(shape, np.float32) * 2 - 1) / self.dimensions
        if width and counts.any():
            passes, subwords = auto_passes(tokens), self._subwords(tokens.words)
            order = np.concatenate([random.permutation(len(tokens)) for _ in range(math.ceil(passes))])
            ratios = SUBSAMPLE * counts.sum() / np.maximum(counts, 1)
            noise = random.choice(
                len(counts), min(NOISE_WORDS, 100 * len(tokens.ids)), p=counts**0.75 / (counts**0.75).sum()
            )
            train(
                (tokens.starts, tokens.ids),
                order[: math.ceil(passes * len(tokens))],
                (subwords.indptr, subwords.indices),
                (np.sqrt(ratios) + ratios) * (counts > 0),  # word2vec's rule
                noise.astype(np.int32),
                self.buckets,
                self.seed,
            )

    def vectors(self, words: Sequence[str]) -> np.ndarray:
        if not self.buckets.shape[1]:
            return np.empty((len(words), 0), np.float32)
        return row_shares(self._subwords(words)) @ self.buckets

    def _subwords(self, words: Sequence[str]) -> csr_array:
        from lexigraph.ops.terms import subword_buckets

        return subword_buckets(words, SUBWORD_LENGTHS, len(self.buckets))
