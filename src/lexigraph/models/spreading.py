"""Message passing, shared by the graph networks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from lexigraph.graphs.base import Attachment
from lexigraph.ops.matrices import Constant, Dense, Sparse, constant


@dataclass
class PropagatedFeatures:
    """The constant G X of a first layer. Without features, X is the identity."""

    graph: csr_array
    features: Any
    device: torch.device
    symmetric: bool

    def at(self, nodes: np.ndarray | None) -> Constant:
        """Its rows for these nodes, or for all."""
        if nodes is None:
            return self._whole
        if isinstance(self.features, np.ndarray):
            return Dense(self._dense[torch.from_numpy(nodes).to(self.device)])
        return self._factors(Sparse(self.graph[nodes], self.device))

    @cached_property
    def _whole(self) -> Constant:
        if isinstance(self.features, np.ndarray):
            return Dense(self._dense)
        return self._factors(Sparse(self.graph, self.device, self.symmetric))

    @cached_property
    def _dense(self) -> Tensor:
        """Dense features are propagated once, not in every epoch. Sparse ones would turn dense."""
        return Sparse(self.graph, self.device).multiply(torch.from_numpy(self.features).to(self.device))

    @cached_property
    def _features(self) -> Constant:
        return constant(self.features, self.device)

    def _factors(self, graph: Sparse) -> Constant:
        return graph if self.features is None else _Product(graph, self._features)


@dataclass
class _Product:
    left: Constant
    right: Constant

    def __matmul__(self, other: Tensor) -> Tensor:
        return self.left @ (self.right @ other)


def neighbourhood(graph: csr_array, rows: np.ndarray) -> tuple[np.ndarray | None, csr_array]:
    """The nodes that a batch needs, in order, and the batch's links to them. None is every node."""
    links = graph[rows]
    if links.nnz >= graph.shape[1]:
        return None, links
    nodes = np.union1d(links.indices, rows)
    columns = np.searchsorted(nodes, links.indices).astype(links.indptr.dtype)
    return nodes, csr_array((links.data, columns, links.indptr), shape=(len(rows), len(nodes)))


def gather(attachment: Attachment, stored: Tensor, own: Tensor | None) -> Tensor:
    """One step of Â for new rows: their neighbours' `stored` rows, and their `own` through the self-loop."""
    gathered = Sparse(attachment.matrix, stored.device) @ stored
    return gathered if own is None else gathered + own * torch.from_numpy(attachment.own).to(own)[:, None]
