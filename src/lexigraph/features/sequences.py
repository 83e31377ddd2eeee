"""Texts as sequences of numbered words or characters."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from lexigraph.core.console import log
from lexigraph.core.storage.cache import Cache
from lexigraph.features.base import Features, WordVectors, require_word_vectors
from lexigraph.parts import Count, fitted
from lexigraph.stages import Documents
from lexigraph.text.tokens import Tokens, Vocabulary

PADDING = 0  # a vocabulary's symbols are numbered from 1


@dataclass(frozen=True)
class Sequences:
    """Each row's first `limit` symbols."""

    tokens: Tokens
    limit: int
    vectors: np.ndarray | None = None  # words × dimensions, for embeddings to start from

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.tokens), len(self.tokens.words) + 1

    @property
    def dimensions(self) -> int:
        return 0 if self.vectors is None else self.vectors.shape[1]

    @property
    def lengths(self) -> np.ndarray:
        return np.minimum(np.diff(self.tokens.starts), self.limit)

    @property
    def length(self) -> int:
        return int(self.lengths.max())

    def take(self, rows: np.ndarray, width: int) -> np.ndarray:
        """Rows × `width` symbols, padded at the end."""
        starts, ends = self.tokens.starts[rows, None], self.tokens.starts[rows + 1, None]
        places = starts + np.arange(width)
        mask = places < np.minimum(ends, starts + self.limit)
        symbols = np.full(places.shape, PADDING)
        symbols[mask] = self.tokens.ids[places[mask]] + 1
        return symbols


class SequenceFeatures(Features):
    """Symbols outside the vocabulary are left out, and long texts lose their ends."""

    min_count: Count
    max_symbols: Count
    max_length: Count

    vocabulary: Vocabulary = fitted()

    def symbols(self, documents: Documents) -> Tokens:
        raise NotImplementedError

    def reads(self, documents: Documents) -> None:
        return None

    def learn(self, documents: Documents, cache: Cache) -> None:
        symbols = self.symbols(documents)
        self.vocabulary = symbols.commonest(self.min_count, self.max_symbols)
        if len(self.vocabulary) == self.max_symbols:
            log.info(
                "Cap: the %s commonest symbols are read (features.max_symbols).", f"{self.max_symbols:,}"
            )
        lengths = np.diff(symbols.within(self.vocabulary).starts)
        if cut := np.count_nonzero(lengths > self.max_length):
            log.info(
                "Cap: %s texts are cut to %d symbols (features.max_length).", f"{cut:,}", self.max_length
            )

    def transform(self, documents: Documents) -> Sequences:
        return Sequences(self.symbols(documents).within(self.vocabulary), self.max_length)


class Words(SequenceFeatures, kind="features/tokens"):
    def symbols(self, documents: Documents) -> Tokens:
        return documents.tokens


class PretrainedWords(Words, kind="features/pretrained_tokens"):
    vectors: WordVectors

    def __post_init__(self) -> None:
        require_word_vectors(self.vectors, "features.vectors")

    def fit(self, documents: Documents, cache: Cache) -> Sequences:
        vectors = self.vectors.unfitted()  # a copy, so that the saved model holds the embeddings only once
        vectors.fit_cached(documents, cache)
        sequences = super().fit(documents, cache)
        return dataclasses.replace(sequences, vectors=vectors.vectors(self.vocabulary.words))


class Characters(SequenceFeatures, kind="features/characters"):
    """The raw text in lower case, whatever the tokeniser."""

    def symbols(self, documents: Documents) -> Tokens:
        return Tokens.of(text.lower() for text in documents.corpus.texts)
