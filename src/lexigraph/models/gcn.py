"""The two-layer GCN (Kipf and Welling 2017) that ST-GCN and TextGCN share."""

from collections.abc import Callable, Iterator
from typing import ClassVar

import torch
from torch import Tensor, nn

from lexigraph.graphs.base import Attachment
from lexigraph.models.base import Batcher, Memory, Network, Sizes, glorot
from lexigraph.ops.dropout import relu_dropout
from lexigraph.ops.matrices import Sparse
from lexigraph.parts import Count, Dropout
from lexigraph.stages import Inputs

FirstLayer = Callable[[], Tensor]


def gather(attachment: Attachment, stored: Tensor, own: Tensor | None) -> Tensor:
    """One step of Â for new rows: their neighbours' `stored` rows, and their `own` through the self-loop."""
    gathered = Sparse(attachment.matrix, stored.device) @ stored
    return gathered if own is None else gathered + own * torch.from_numpy(attachment.own).to(own)[:, None]


class Gcn(Network):
    """logits = Â · dropout(ReLU(Â X W0)) · W1, without biases.

    The hidden layer is spread before W1 widens it to the classes, and only to the rows in the batch.
    """

    hidden: Count
    dropout: Dropout

    scoring_batch: ClassVar[int | None] = None

    def input_width(self, sizes: Sizes) -> int:
        raise NotImplementedError

    def projected(self, inputs: Inputs) -> Tensor:
        """X W0 for every node."""
        raise NotImplementedError

    def new_projected(self, inputs: Inputs) -> Tensor | None:
        """X W0 for new rows, if they have any X."""
        raise NotImplementedError

    def first_layer(self, inputs: Inputs, graph: Sparse) -> FirstLayer:
        """The function that gives Â X W0."""
        raise NotImplementedError

    def build(self, sizes: Sizes) -> None:
        self.weight = glorot(self.input_width(sizes), self.hidden)
        self.head = nn.Linear(self.hidden, sizes.classes, bias=False)
        nn.init.xavier_uniform_(self.head.weight)

    def batcher(self, inputs: Inputs) -> Batcher:
        graph = inputs.graph.matrix
        first_layer = self.first_layer(inputs, Sparse(graph, self.device, symmetric=True))
        return lambda rows: (first_layer, Sparse(graph[rows], self.device))

    def forward(self, batch: tuple[FirstLayer, Sparse]) -> Tensor:
        first_layer, graph_rows = batch
        return graph_rows @ relu_dropout(first_layer(), self.dropout, self.training)

    def remember(self, inputs: Inputs) -> Memory:
        projected = self.projected(inputs)
        return {
            "projected": projected,
            "hidden": (Sparse(inputs.graph.matrix, self.device) @ projected).relu_(),
        }

    def new_hidden_rows(self, inputs: Inputs, memory: Memory) -> Iterator[Tensor]:
        hidden = gather(inputs.graph, memory["projected"], self.new_projected(inputs)).relu_()
        yield gather(inputs.graph, memory["hidden"], hidden)
