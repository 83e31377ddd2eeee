"""Rows joined to the rows whose texts are most like theirs."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import Cache
from lexigraph.features.base import Features
from lexigraph.features.sequences import SequenceFeatures
from lexigraph.graphs.base import Adjacency, RowGraph
from lexigraph.graphs.nearest import nearest, unit_length
from lexigraph.parts import Count, Part, Positive, fitted
from lexigraph.stages import Documents


class NeighbourSearch(Part, kind="graph/knn_search"):
    """The search is cached separately, keyed by the vectors: the graph cannot know their inputs."""

    neighbours: Count


class Knn(RowGraph, kind="graph/knn"):
    """A_ij = weight × the cosine of the two rows' vectors, if either is among the other's `neighbours`."""

    vectors: Features
    neighbours: Count
    weight: Positive

    stored: Any = fitted()  # rows × features, of unit length

    def __post_init__(self) -> None:
        if self.vectors is None or isinstance(self.vectors, SequenceFeatures):
            raise UserError(
                "graph=knn needs a vector a text. Choose features@graph.vectors=fasttext, vectors or tfidf."
            )

    def reads(self, documents: Documents) -> None:
        return None

    def connect(self, documents: Documents, cache: Cache) -> csr_array:
        self.stored = _unit_vectors(self.vectors.fit_cached(documents, cache), documents)
        search = NeighbourSearch(neighbours=self.neighbours)
        return self.weight * cache.fit(search, self.stored, lambda: self._symmetric_knn(self.stored))

    def reconnect(self, documents: Documents, clean: Adjacency) -> csr_array:
        return self.weight * self._symmetric_knn(self._transform(documents))

    def reach(self, documents: Documents) -> csr_array:
        return self.weight * nearest(self.stored, self.neighbours, self._transform(documents))

    def _transform(self, documents: Documents) -> Any:
        return _unit_vectors(self.vectors.transform(documents), documents)

    def _symmetric_knn(self, vectors: Any) -> csr_array:
        links = nearest(vectors, self.neighbours)
        return links.maximum(links.T)


def _unit_vectors(vectors: Any, documents: Documents) -> Any:
    """Rows of unit length. An empty text gets zeros, and so no links."""
    return unit_length(vectors, kept=np.diff(documents.tokens.starts) > 0)
