"""Topic shares from gensim's LDA, fitted on the texts alone."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import regex
from scipy.sparse import csr_array
from scipy.special import digamma

from lexigraph.console import log, progress
from lexigraph.features.base import Features
from lexigraph.parts import Count, Seed, Share, fitted
from lexigraph.stages import Documents
from lexigraph.storage.cache import Cache
from lexigraph.text.tokens import Tokens, Vocabulary

INFERENCE_STEPS = 50  # gensim's own limit
ENTRIES_PER_BLOCK = 2**18  # of words × topics
TOP_WORDS = 15
_WORDLIKE = regex.compile(r"[\p{L}\p{M}]{2,}")
EPSILON = np.finfo(np.float32).eps


class Lda(Features, kind="features/lda"):
    topics: Count | Literal["classes"]
    max_topics: Count
    max_words: Count
    max_share: Share
    passes: Count
    chunk_size: Count
    learn_prior: bool
    seed: Seed

    vocabulary: Vocabulary = fitted()
    word_weights: np.ndarray = fitted()  # words × topics: exp E[ln p(word | topic)]
    prior: np.ndarray = fitted()

    def reads(self, documents: Documents) -> Any:
        return [documents.tokens, self._topic_count(documents)]

    def _topic_count(self, documents: Documents) -> int:
        return min(documents.classes, self.max_topics) if self.topics == "classes" else self.topics

    def announce(self) -> None:
        if self.topics == "classes" and len(self.prior) == self.max_topics:
            log.info("Cap: LDA has %d topics (features.max_topics).", self.max_topics)
        if len(self.vocabulary) == self.max_words:
            log.info("Cap: LDA reads the %s commonest words (features.max_words).", f"{self.max_words:,}")

    def learn(self, documents: Documents, cache: Cache) -> None:
        from gensim.models import LdaModel

        self.vocabulary = self._topical_words(documents.tokens)
        counts = documents.tokens.within(self.vocabulary).counts()
        model = LdaModel(
            id2word=dict(enumerate(self.vocabulary.words)),
            num_topics=self._topic_count(documents),
            alpha="auto" if self.learn_prior else "symmetric",
            random_state=self.seed,
            eval_every=None,  # perplexity is only logged, and costs a third of the time
        )
        chunk_size = min(self.chunk_size, -(-counts.shape[0] // 8))
        # Shuffled, because online updates drift towards the last label of a sorted file.
        counts = counts[np.random.default_rng(self.seed).permutation(counts.shape[0])]
        with progress(None, "LDA", total=self.passes * counts.shape[0], unit=" texts") as bar:
            model.update(_Bags(counts, bar.update), chunk_size, passes=self.passes, update_every=1)
        self.word_weights, self.prior = np.ascontiguousarray(model.expElogbeta.T), model.alpha

    def _topical_words(self, tokens: Tokens) -> Vocabulary:
        """Punctuation, numbers and words that most texts have would head every topic."""
        words = tokens.commonest()
        shares = np.bincount(tokens.within(words).counts().indices) / len(tokens)
        topical = [
            word
            for word, share in zip(words.words, shares, strict=True)
            if share <= self.max_share and _WORDLIKE.fullmatch(word)
        ]
        return Vocabulary(words=(topical or words.words)[: self.max_words])

    def transform(self, documents: Documents) -> np.ndarray:
        """gensim's variational updates, from an even start instead of a random one, so that they repeat."""
        counts = documents.tokens.within(self.vocabulary).counts()
        blocks = counts.indptr[:-1].astype(np.int64) * len(self.prior) // ENTRIES_PER_BLOCK
        cuts = [0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist(), counts.shape[0]]
        return np.concatenate([self._shares(counts[start:end]) for start, end in pairwise(cuts)])

    def _shares(self, counts: csr_array) -> np.ndarray:
        weights, lengths = self.word_weights[counts.indices], np.diff(counts.indptr)
        ratios = csr_array(
            (counts.data.copy(), np.arange(counts.nnz), counts.indptr), (len(lengths), counts.nnz)
        )
        gamma = np.ones((len(lengths), len(self.prior)), np.float32)
        for _ in range(INFERENCE_STEPS):
            theta = np.exp(digamma(gamma) - digamma(gamma.sum(1, keepdims=True)))
            ratios.data = counts.data / (
                np.einsum("ij,ij->i", np.repeat(theta, lengths, 0), weights) + EPSILON
            )
            gamma = self.prior + theta * (ratios @ weights)
        return gamma / gamma.sum(1, keepdims=True)

    @cached_property
    def top_words(self) -> list[list[str]]:
        return [
            [self.vocabulary.words[word] for word in np.argsort(-topic)[:TOP_WORDS]]
            for topic in self.word_weights.T
        ]


class _Bags:
    """The rows of a count matrix as gensim's bags of words, made as they are read."""

    def __init__(self, counts: csr_array, on_row: Callable[[], Any]) -> None:
        self.counts, self.on_row = counts, on_row

    def __len__(self) -> int:
        return self.counts.shape[0]

    def __iter__(self) -> Iterator[list[tuple[int, float]]]:
        for start, end in pairwise(self.counts.indptr.tolist()):
            self.on_row()
            yield list(
                zip(
                    self.counts.indices[start:end].tolist(), self.counts.data[start:end].tolist(), strict=True
                )
            )
