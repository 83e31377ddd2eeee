"""GraphSAGE: Hamilton, Ying and Leskovec 2017, Inductive Representation Learning on Large Graphs."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from lexigraph.models.base import Batcher, Memory, Network, Sizes, glorot
from lexigraph.ops.dropout import relu_dropout
from lexigraph.ops.matrices import Constant, Sparse, constant
from lexigraph.parts import Count, Dropout
from lexigraph.stages import Inputs


def _averaging(links: csr_array) -> csr_array:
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

    def _first_layer(self, features: Constant, near: Tensor) -> Tensor:
        return relu_dropout(
            features @ self.own + near + self.bias.to(near.dtype), self.dropout, self.training
        )

    def batcher(self, inputs: Inputs) -> Batcher:
        mean = _averaging(inputs.graph.weights())
        shared = constant(inputs.features, self.device), Sparse(mean, self.device)
        return lambda rows: (*shared, Sparse(mean[rows], self.device), torch.from_numpy(rows).to(self.device))

    def forward(self, batch: Any) -> Tensor:
        features, mean, mean_rows, rows = batch
        hidden = self._first_layer(features, mean @ (features @ self.near))
        return torch.cat([hidden.index_select(0, rows), mean_rows @ hidden], 1)

    def remember(self, inputs: Inputs) -> Memory:
        features = constant(inputs.features, self.device)
        near, mean = features @ self.near, Sparse(_averaging(inputs.graph.weights()), self.device)
        return {"near": near, "hidden": self._first_layer(features, mean @ near)}

    def new_hidden_rows(self, inputs: Inputs, memory: Memory) -> Iterator[Tensor]:
        mean = Sparse(_averaging(inputs.graph.matrix), self.device)
        hidden = self._first_layer(constant(inputs.features, self.device), mean @ memory["near"])
        yield torch.cat([hidden, mean @ memory["hidden"]], 1)
