"""A text's features, followed by those of the row's extra columns."""

from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, hstack

from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import Cache
from lexigraph.features.base import Features
from lexigraph.ops.rows import unit_rows
from lexigraph.parts import Count, Positive, fitted
from lexigraph.stages import Documents, Matrix, Results

SPREAD = 4  # dimensions that a feature is projected onto


class WithColumns(Features, kind="features/columns"):
    """Sparse, or dense if `dimensions` is set. A wider block is then projected at random to that width."""

    text: Features
    weight: Positive
    dimensions: Count | None = None

    length: float = fitted()  # of a column's block
    projections: dict[str, csr_array] = fitted()

    def __post_init__(self) -> None:
        if not isinstance(self.text, Features):
            raise UserError("features.text must be features. Choose features@features.text=tfidf.")

    @cached_property
    def top_words(self) -> list[list[str]]:
        return self.text.top_words

    def reads(self, documents: Documents) -> None:
        return None

    def fit(self, documents: Documents, cache: Cache) -> Matrix:
        text = self.text.fit_cached(documents, cache)
        if not isinstance(text, np.ndarray if self.dimensions else csr_array):
            raise UserError(
                "features=columns takes sparse text features, such as features@features.text=ngrams, and "
                "features=dense_columns takes dense ones, such as features@features.text=fasttext."
            )
        values = text.data if isinstance(text, csr_array) else text
        self.length = self.weight * float(np.sqrt(np.square(values).sum(dtype=np.float64) / text.shape[0]))
        self.projections = {
            name: _projection(block.shape[1], self.dimensions)
            for name, block in documents.columns.items()
            if self.dimensions and block.shape[1] > self.dimensions
        }
        return self._joined(text, documents)

    def transform(self, documents: Documents) -> Matrix:
        return self._joined(self.text.transform(documents), documents)

    def write_outputs(self, folder: Path, results: Results) -> None:
        self.text.write_outputs(folder, results)

    def _joined(self, text: Matrix, documents: Documents) -> Matrix:
        blocks = [
            self.length * (unit_rows(block @ self.projections[name]) if name in self.projections else block)
            for name, block in documents.columns.items()
        ]
        if self.dimensions:
            return np.hstack([text, *(block.toarray() for block in blocks)])
        return hstack([text, *blocks], format="csr")


def _projection(features: int, dimensions: int) -> csr_array:
    random = np.random.default_rng(0)
    rows = np.repeat(np.arange(features), SPREAD)
    weights, columns = (
        random.standard_normal(len(rows), np.float32),
        random.integers(dimensions, size=len(rows)),
    )
    return csr_array((weights, (rows, columns)), shape=(features, dimensions))
