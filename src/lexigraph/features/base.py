"""What every feature stage provides."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import Cache
from lexigraph.parts import fitted
from lexigraph.stages import Documents, Stage


class Features(Stage):
    """Its output has a row for each document: a float32 array, a CSR matrix or sequences."""

    @cached_property
    def top_words(self) -> list[list[str]]:
        """For each column, if the columns are topics that people can read."""
        return []

    def learn(self, documents: Documents, cache: Cache) -> None:
        raise NotImplementedError

    def transform(self, documents: Documents) -> Any:
        """A row's output depends on that row alone."""
        raise NotImplementedError

    def fit(self, documents: Documents, cache: Cache) -> Any:
        self.learn(documents, cache)
        return self.transform(documents)


class WordVectors(Features):
    """A text is the mean of its words' unit-length vectors. Other stages use only its word vectors."""

    standardize: bool

    mean: np.ndarray = fitted()
    spread: np.ndarray = fitted()

    def vectors(self, words: Sequence[str]) -> np.ndarray:
        """Words × dimensions, float32. A word without a vector gets zeros."""
        raise NotImplementedError

    def fit(self, documents: Documents, cache: Cache) -> np.ndarray:
        self.learn(documents, cache)
        pooled = self._pooled(documents)
        self.mean = pooled.mean(0, dtype=np.float64).astype(np.float32)
        self.spread = np.maximum(pooled.std(0, dtype=np.float64), 1e-6).astype(np.float32)
        return self._scaled(pooled)

    def transform(self, documents: Documents) -> np.ndarray:
        return self._scaled(self._pooled(documents))

    def _pooled(self, documents: Documents) -> np.ndarray:
        counts = documents.tokens.counts()
        used = np.unique(counts.indices)
        counts = counts[:, used]
        vectors = self.vectors([documents.tokens.words[word] for word in used.tolist()])
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        pooled = counts @ (vectors / np.maximum(lengths, 1e-12))
        pooled /= np.maximum(counts @ (lengths > 0), 1)
        return pooled

    def _scaled(self, pooled: np.ndarray) -> np.ndarray:
        return (pooled - self.mean) / self.spread if self.standardize else pooled


def require_word_vectors(stage: Any, place: str) -> None:
    """Refuses anything but word vectors at this config key."""
    if not isinstance(stage, WordVectors):
        raise UserError(f"{place} must be word vectors. Choose features@{place}=fasttext or vectors.")
