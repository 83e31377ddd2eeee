"""What every graph stage provides.

Notation: A holds the edge weights, D the row sums of A + I, and Â = D^-1/2 (A + I) D^-1/2.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array

from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import Corpus
from lexigraph.parts import Part, fitted
from lexigraph.stages import Documents, Stage


class Adjacency(Part, kind="graph/adjacency"):
    """Â, whose first nodes are the corpus's rows."""

    matrix: csr_array
    degrees: np.ndarray

    @property
    def unlinked(self) -> np.ndarray:
        return np.diff(self.matrix.indptr) == 1

    def weights(self) -> csr_array:
        """A, recovered from Â."""
        weights = scaled(self.matrix, np.sqrt(self.degrees), np.sqrt(self.degrees))
        weights.setdiag(0)
        weights.eliminate_zeros()
        return weights


@dataclass(frozen=True)
class Attachment:
    """The rows that Â would have for new texts, if the stored degrees stayed as they are."""

    matrix: csr_array  # new rows × stored nodes
    own: np.ndarray  # each new row's self-loop

    @property
    def unlinked(self) -> np.ndarray:
        return np.diff(self.matrix.indptr) == 0


def scaled(matrix: csr_array, rows: np.ndarray, columns: np.ndarray) -> csr_array:
    """diag(rows) · matrix · diag(columns)."""
    result = matrix.copy()
    result.data *= np.repeat(rows, np.diff(matrix.indptr))
    result.data *= columns[matrix.indices]
    return result


def normalized(weights: csr_array) -> Adjacency:
    looped = weights + eye_array(weights.shape[0], dtype=np.float32, format="csr")
    degrees = looped.sum(1)
    return Adjacency(matrix=scaled(looped, degrees**-0.5, degrees**-0.5), degrees=degrees)


class Graph(Stage):
    def attach(self, documents: Documents) -> Any:
        """The graph's output for new rows. A row's output depends on that row alone."""
        raise NotImplementedError

    def rewire(self, documents: Documents, clean: Any) -> Any:
        """The output of `fit`, which was `clean`, for the same rows after noise has changed them."""
        return self.attach(documents)

    def usable_pairs(self, corpus: Corpus) -> int:
        """How many of these new rows' links and interactions lead into the graph."""
        return 0


class RowGraph(Graph):
    """A graph with a node for each row. Messages reach new rows from stored nodes, and never go back."""

    degrees: np.ndarray = fitted()

    def connect(self, documents: Documents, cache: Cache) -> csr_array:
        """A: symmetric, float32, with an empty diagonal. It fits whatever `reach` needs."""
        raise NotImplementedError

    def reconnect(self, documents: Documents, clean: Adjacency) -> csr_array:
        """A for the fitted rows after noise has changed them. It fits nothing."""
        raise NotImplementedError

    def reach(self, documents: Documents) -> csr_array:
        """Edge weights, new rows × stored nodes."""
        raise NotImplementedError

    def fit(self, documents: Documents, cache: Cache) -> Adjacency:
        adjacency = normalized(self.connect(documents, cache))
        self.degrees = adjacency.degrees
        return adjacency

    def rewire(self, documents: Documents, clean: Adjacency) -> Adjacency:
        return normalized(self.reconnect(documents, clean))

    def attach(self, documents: Documents) -> Attachment:
        weights = self.reach(documents)
        own = 1 / (1 + weights.sum(1))
        return Attachment(scaled(weights, np.sqrt(own), self._scales), own)

    @cached_property
    def _scales(self) -> np.ndarray:
        return self.degrees**-0.5
