"""FastText vectors (Bojanowski et al. 2017) trained on the corpus itself."""

import math
import os
from collections.abc import Sequence
from itertools import chain, count, islice
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.console import progress
from lexigraph.core.storage.cache import Cache
from lexigraph.features.base import WordVectors
from lexigraph.ops.rows import row_shares
from lexigraph.parts import Count, Positive, Seed, Share, fitted
from lexigraph.stages import Documents
from lexigraph.text.tokens import Tokens, Vocabulary

MAX_PASSES = 50
BUCKETS_PER_WORD, MAX_BUCKETS = 8, 200_000


def auto_passes(tokens: Tokens) -> float:
    """35 over 10,000 words, and 3.5 over a million."""
    return min(3500 / math.sqrt(len(tokens.ids)), MAX_PASSES)


class FastText(WordVectors, kind="features/fasttext"):
    dimensions: Count
    passes: Positive | Literal["auto"]
    skip_gram: bool
    window: Count
    negatives: Count
    learning_rate: Positive
    subsample: Share
    min_count: Count
    shortest_ngram: Count
    longest_ngram: Count
    seed: Seed
    deterministic: bool

    vocabulary: Vocabulary = fitted()
    word_vectors: np.ndarray = fitted()
    ngram_vectors: np.ndarray = fitted()

    def learn(self, documents: Documents, cache: Cache) -> None:
        from gensim.models import FastText as Gensim

        tokens = documents.tokens
        min_count = min(self.min_count, int(tokens.frequencies().max(initial=1)))  # if no word is that common
        frequent = tokens.commonest(min_count)
        model = Gensim(
            vector_size=self.dimensions,
            sg=int(self.skip_gram),
            window=self.window,
            negative=self.negatives,
            alpha=self.learning_rate,
            sample=self.subsample,
            min_count=min_count,
            min_n=self.shortest_ngram,
            max_n=self.longest_ngram,
            bucket=min(BUCKETS_PER_WORD * len(frequent), MAX_BUCKETS),
            seed=self.seed,
            workers=1 if self.deterministic else os.cpu_count(),
        )
        model.build_vocab_from_freq(dict(zip(tokens.words, tokens.frequencies().tolist(), strict=True)))
        # All passes go in as one epoch: files are often sorted by label, and gensim does not shuffle.
        texts, random = tokens.lists(), np.random.default_rng(self.seed)
        total = math.ceil(self._passes(tokens) * len(texts))
        shuffled = (texts[row] for _ in count() for row in random.permutation(len(texts)).tolist())
        stream = progress(islice(shuffled, total), "FastText", total=total, unit=" texts")
        model.train(stream, total_examples=total, epochs=1)
        self.vocabulary = Vocabulary(words=list(model.wv.index_to_key))
        self.word_vectors, self.ngram_vectors = model.wv.vectors, model.wv.vectors_ngrams

    def _passes(self, tokens: Tokens) -> float:
        return auto_passes(tokens) if self.passes == "auto" else self.passes

    def vectors(self, words: Sequence[str]) -> np.ndarray:
        """A word outside the vocabulary is the mean of its character n-grams, as in gensim."""
        places = self.vocabulary.find(words)
        vectors = self.word_vectors[places]
        unseen = np.flatnonzero(places < 0)
        if len(unseen):
            from gensim.models.fasttext import ft_ngram_hashes

            sizes = self.shortest_ngram, self.longest_ngram, len(self.ngram_vectors)
            buckets = [ft_ngram_hashes(words[row], *sizes) for row in unseen.tolist()]
            flat, starts = np.fromiter(chain(*buckets), int), np.cumsum([0, *map(len, buckets)])
            counts = csr_array((np.ones(len(flat), np.float32), flat, starts), (len(unseen), sizes[2]))
            vectors[unseen] = row_shares(counts) @ self.ngram_vectors
        return vectors
