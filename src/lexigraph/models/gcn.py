"""The two-layer GCN (Kipf and Welling 2017), which is both ST-GCN and TextGCN.

ST-GCN: Tayal et al., Short Text Classification using Graph Convolutional Network.
TextGCN: Yao, Mao and Luo 2019, Graph Convolutional Networks for Text Classification.
"""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from torch import Tensor, nn

from lexigraph.graphs.base import Adjacency, Attachment
from lexigraph.models.base import Batcher, Memory, Network, Sizes, glorot
from lexigraph.models.spreading import PropagatedFeatures, gather, neighbourhood
from lexigraph.ops.dropout import relu_dropout
from lexigraph.ops.matrices import Constant, Sparse, constant
from lexigraph.parts import Count, Dropout
from lexigraph.stages import Inputs, Matrix


class Gcn(Network, kind="model/gcn"):
    """logits = Â · dropout(ReLU(Â X W0)) · W1, without biases.

    Â: nodes × nodes. X: nodes × features, or the identity for TextGCN. W0: features × hidden.
    W1: hidden × classes. The hidden layer is propagated before W1 widens it, and only to the batch's rows.
    """

    hidden: Count
    dropout: Dropout

    scoring_batch: ClassVar[int | None] = None

    def build(self, sizes: Sizes) -> None:
        self.weight = glorot(sizes.features or sizes.nodes, self.hidden)
        self.head = nn.Linear(self.hidden, sizes.classes, bias=False)
        nn.init.xavier_uniform_(self.head.weight)

    def activations(self, sizes: Sizes, rows: int) -> int:
        return 2 * min(sizes.nodes, 2 * rows) * self.hidden

    def batcher(self, inputs: Inputs[Matrix | None, Adjacency]) -> Batcher:
        propagated = PropagatedFeatures(inputs.graph.matrix, inputs.features, self.device, symmetric=True)

        def batch(rows: np.ndarray) -> tuple[Constant, Sparse]:
            nodes, links = neighbourhood(inputs.graph.matrix, rows)
            return propagated.at(nodes), Sparse(links, self.device)

        return batch

    def forward(self, batch: tuple[Constant, Sparse]) -> Tensor:
        propagated, links = batch
        return links @ relu_dropout(propagated @ self.weight, self.dropout, self.training)

    def remember(self, inputs: Inputs[Matrix | None, Adjacency]) -> Memory:
        projected = self.weight.detach() if inputs.features is None else self._projected(inputs)
        hidden = (Sparse(inputs.graph.matrix, self.device) @ projected).relu_()
        return {"projected": projected, "hidden": hidden}

    def new_hidden_rows(self, inputs: Inputs[Matrix | None, Attachment], memory: Memory) -> Iterator[Tensor]:
        own = None if inputs.features is None else self._projected(inputs)  # the identity has no row for them
        hidden = gather(inputs.graph, memory["projected"], own).relu_()
        yield gather(inputs.graph, memory["hidden"], hidden)

    def _projected(self, inputs: Inputs[Matrix | None, Adjacency | Attachment]) -> Tensor:
        return constant(inputs.features, self.device) @ self.weight
