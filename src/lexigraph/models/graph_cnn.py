"""Graph-CNN-C: Defferrard, Bresson and Vandergheynst 2016, with Chebyshev filters on a graph of words."""

from typing import ClassVar

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from lexigraph.core.console import log
from lexigraph.graphs.word_knn import WordSignals
from lexigraph.models.base import Batcher, Network, Sizes, glorot
from lexigraph.ops.dropout import relu_dropout
from lexigraph.ops.matrices import Sparse
from lexigraph.parts import Count, Dropout
from lexigraph.stages import Inputs


class GraphCnn(Network, kind="model/graph_cnn"):
    """logits = flatten(dropout(ReLU([T_0 x, ..., T_(terms-1) x] Θ))) · W + b

    x: a text's weight on each word. L = -D^-1/2 A D^-1/2; T_0 = I, T_1 = L, T_k = 2 L T_(k-1) - T_(k-2).
    Θ: terms × maps. W: words·maps × classes or, past `max_weights`, a product of two thinner matrices.
    It is PyG's `ChebConv`, which would copy a message along every edge for every text.
    """

    terms: Count
    maps: Count
    dropout: Dropout
    max_weights: Count

    scoring_batch: ClassVar[int] = 128

    def build(self, sizes: Sizes) -> None:
        self.filters = glorot(self.terms, self.maps)
        width = sizes.nodes * self.maps
        rank = max(self.max_weights // width, 1)
        self.narrow = nn.Linear(width, rank, bias=False) if rank < sizes.classes else nn.Identity()
        self.head = nn.Linear(rank if rank < sizes.classes else width, sizes.classes)

    def prepare(self, inputs: Inputs[None, WordSignals], train: np.ndarray) -> None:
        if self.head and self.head.in_features < self.sizes.nodes * self.maps:
            log.info("Cap: the last layer has rank %d (model.max_weights).", self.head.in_features)

    def batcher(self, inputs: Inputs[None, WordSignals]) -> Batcher:
        laplacian = Sparse(-inputs.graph.matrix, self.device)
        return lambda rows: (laplacian, inputs.graph.signals[rows])  # sparse until they are used

    def forward(self, batch: tuple[Sparse, csr_array]) -> Tensor:
        laplacian, signals = batch
        terms = [torch.from_numpy(signals.T.toarray("C")).to(self.device)]
        while len(terms) < self.terms:
            propagated = laplacian.multiply(terms[-1]).float()
            terms.append(propagated if len(terms) == 1 else 2 * propagated - terms[-2])
        responses = torch.stack([term.T for term in terms], 2).flatten(0, 1) @ self.filters
        return self.narrow(relu_dropout(responses, self.dropout, self.training).view(signals.shape[0], -1))
