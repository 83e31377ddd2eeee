"""GraphSAGE: Hamilton, Ying and Leskovec 2017, Inductive Representation Learning on Large Graphs."""

from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from lexigraph.graphs.base import Adjacency, Attachment
from lexigraph.models.base import Batcher, Memory, Network, Sizes, glorot
from lexigraph.models.spreading import PropagatedFeatures, neighbourhood
from lexigraph.ops.dropout import relu_dropout
from lexigraph.ops.matrices import Constant, Sparse, constant
from lexigraph.parts import Count, Dropout
from lexigraph.stages import Inputs, Matrix


def _mean_aggregator(links: csr_array) -> csr_array:
    """The matrix that takes the plain mean of each row's neighbours."""
    neighbours = np.diff(links.indptr)
    shares = np.repeat(1 / np.maximum(neighbours, 1), neighbours).astype(np.float32)
    return csr_array((shares, links.indices, links.indptr), shape=links.shape)


class Sage(Network, kind="model/sage"):
    """H = dropout(ReLU(X W_own + M X W_near + b)),  logits = [H, M H] · W1 + b1

    Two of PyG's `SAGEConv` layers, over all neighbours. M: rows × rows, the mean of the neighbours.
    X: rows × features. W_own and W_near: features × hidden. W1: 2·hidden × classes.
    """

    hidden: Count
    dropout: Dropout

    scoring_batch: ClassVar[int | None] = None

    def build(self, sizes: Sizes) -> None:
        self.own, self.near = glorot(sizes.features, self.hidden), glorot(sizes.features, self.hidden)
        self.bias = nn.Parameter(torch.zeros(self.hidden))
        self.head = nn.Linear(2 * self.hidden, sizes.classes)

    def activations(self, sizes: Sizes, rows: int) -> int:
        return 4 * rows * self.hidden

    def _first_layer(self, features: Constant, near: Tensor) -> Tensor:
        hidden = features @ self.own + near + self.bias.to(near.dtype)
        return relu_dropout(hidden, self.dropout, self.training)

    def batcher(self, inputs: Inputs[Matrix, Adjacency]) -> Batcher:
        mean = _mean_aggregator(inputs.graph.weights())
        propagated = PropagatedFeatures(mean, inputs.features, self.device, symmetric=False)
        all_features = cache(lambda: constant(inputs.features, self.device))

        def batch(rows: np.ndarray) -> Any:
            nodes, links = neighbourhood(mean, rows)
            features = all_features() if nodes is None else constant(inputs.features[nodes], self.device)
            places = torch.from_numpy(rows if nodes is None else np.searchsorted(nodes, rows))
            return features, propagated.at(nodes), Sparse(links, self.device), places.to(self.device)

        return batch

    def forward(self, batch: Any) -> Tensor:
        features, propagated, links, places = batch
        hidden = self._first_layer(features, propagated @ self.near)
        return torch.cat([hidden.index_select(0, places), links @ hidden], 1)

    def remember(self, inputs: Inputs[Matrix, Adjacency]) -> Memory:
        features = constant(inputs.features, self.device)
        near, mean = features @ self.near, Sparse(_mean_aggregator(inputs.graph.weights()), self.device)
        return {"near": near, "hidden": self._first_layer(features, mean @ near)}

    def new_hidden_rows(self, inputs: Inputs[Matrix, Attachment], memory: Memory) -> Iterator[Tensor]:
        mean = Sparse(_mean_aggregator(inputs.graph.matrix), self.device)
        hidden = self._first_layer(constant(inputs.features, self.device), mean @ memory["near"])
        yield torch.cat([hidden, mean @ memory["hidden"]], 1)
