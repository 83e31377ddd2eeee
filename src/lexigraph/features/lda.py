"""Topic shares from gensim's LDA, fitted on the texts alone."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
import regex
from scipy.sparse import csr_array
from scipy.special import digamma

from lexigraph.core.console import log, progress
from lexigraph.core.storage.cache import Cache
from lexigraph.features.base import Features
from lexigraph.features.topics import write_topics
from lexigraph.ops.blocks import even_spans
from lexigraph.parts import Count, Seed, Share, fitted
from lexigraph.stages import Documents, Results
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
    steps: Count = INFERENCE_STEPS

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
        # Shuffled, because online updates drift towards the last label of a sorted file.
        rows = np.random.default_rng(self.seed).permutation(counts.shape[0]).tolist()
        bar, steps = progress(None, "LDA", total=self.passes * len(rows), unit=" texts"), self.steps

        class Model(LdaModel):
            def inference(self, chunk: list[int], collect_sstats: bool = True) -> tuple[np.ndarray, ...]:
                """For a chunk of rows at once, where gensim's loops over the texts."""
                bar.update(len(chunk))
                ratios = counts[chunk]
                blocks = _e_step(ratios, self.expElogbeta.T, self.alpha, steps)
                gamma, theta, ratios.data = map(np.concatenate, zip(*blocks, strict=True))
                return gamma, (ratios.T @ theta).T * self.expElogbeta

        model = Model(
            id2word=dict(enumerate(self.vocabulary.words)),
            num_topics=self._topic_count(documents),
            alpha="auto" if self.learn_prior else "symmetric",
            random_state=self.seed,
            eval_every=None,  # perplexity is only logged
        )
        with bar:
            model.update(rows, min(self.chunk_size, -(-len(rows) // 8)), passes=self.passes, update_every=1)
        self.word_weights, self.prior = np.ascontiguousarray(model.expElogbeta.T), model.alpha

    def _topical_words(self, tokens: Tokens) -> Vocabulary:
        """Punctuation, numbers and words that most texts have would top every topic."""
        words = tokens.commonest()
        shares = np.bincount(tokens.within(words).counts().indices) / len(tokens)
        topical = [
            word
            for word, share in zip(words.words, shares, strict=True)
            if share <= self.max_share and _WORDLIKE.fullmatch(word)
        ]
        return Vocabulary(words=(topical or words.words)[: self.max_words])

    def transform(self, documents: Documents) -> np.ndarray:
        counts = documents.tokens.within(self.vocabulary).counts()
        blocks = _e_step(counts, self.word_weights, self.prior, INFERENCE_STEPS)
        gamma = np.concatenate([block[0] for block in blocks])
        return gamma / gamma.sum(1, keepdims=True)

    def write_outputs(self, folder: Path, results: Results) -> None:
        write_topics(folder, self.transform(results.documents), self.top_words, results)

    @cached_property
    def top_words(self) -> list[list[str]]:
        return [
            [self.vocabulary.words[word] for word in np.argsort(-topic)[:TOP_WORDS]]
            for topic in self.word_weights.T
        ]


def _e_step(
    counts: csr_array, word_weights: np.ndarray, prior: np.ndarray, steps: int
) -> Iterator[tuple[np.ndarray, ...]]:
    """gensim's variational updates, from a uniform start instead of a random one, to be deterministic.

    For each block: γ (rows × topics), θ = exp E[ln share], and each count over its expected value.
    """
    for rows in even_spans(np.diff(counts.indptr) * len(prior), ENTRIES_PER_BLOCK):
        block, gamma = counts[rows], np.ones((rows.stop - rows.start, len(prior)), np.float32)
        weights, lengths = word_weights[block.indices], np.diff(block.indptr)
        by_entry = csr_array((block.data, np.arange(block.nnz), block.indptr), (len(lengths), block.nnz))
        for _ in range(steps):
            theta = np.exp(digamma(gamma) - digamma(gamma.sum(1, keepdims=True)))
            expected = np.einsum("ij,ij->i", np.repeat(theta, lengths, 0), weights)
            by_entry.data = block.data / (expected + EPSILON)
            gamma = prior + theta * (by_entry @ weights)
        yield gamma.astype(np.float32), theta.astype(np.float32), by_entry.data.astype(np.float32)
