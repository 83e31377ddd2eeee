"""TF-IDF as scikit-learn defines it: smoothed idf, rows of unit length."""

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.console import log
from lexigraph.core.storage.cache import Cache
from lexigraph.features.base import Features
from lexigraph.ops.rows import unit_rows
from lexigraph.parts import Count, fitted
from lexigraph.stages import Documents
from lexigraph.text.tokens import Vocabulary


def smoothed_idf(document_frequency: np.ndarray, rows: int) -> np.ndarray:
    return (np.log((1 + rows) / (1 + document_frequency)) + 1).astype(np.float32)


class TfIdf(Features, kind="features/tfidf"):
    min_count: Count
    max_words: Count
    sublinear: bool

    vocabulary: Vocabulary = fitted()
    idf: np.ndarray = fitted()

    def reads(self, documents: Documents) -> None:
        return None

    def learn(self, documents: Documents, cache: Cache) -> None:
        self.vocabulary = documents.tokens.commonest(self.min_count, self.max_words)
        if len(self.vocabulary) == self.max_words:
            log.info("Cap: TF-IDF keeps the %s commonest words (features.max_words).", f"{self.max_words:,}")
        counts = documents.tokens.within(self.vocabulary).counts()
        document_frequency = np.bincount(counts.indices, minlength=counts.shape[1])
        self.idf = smoothed_idf(document_frequency, counts.shape[0])

    def transform(self, documents: Documents) -> csr_array:
        weights = documents.tokens.within(self.vocabulary).counts()
        if self.sublinear:
            weights.data = 1 + np.log(weights.data)
        weights.data *= self.idf[weights.indices]
        return unit_rows(weights)
