"""Singh et al., A Hybrid Classification Approach using Topic Modeling and Graph Convolution Networks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lexigraph.core.console import log
from lexigraph.graphs.base import Adjacency, Attachment
from lexigraph.models.base import Batcher, Memory, Sizes
from lexigraph.models.sgc import Sgc
from lexigraph.parts import Count, Dropout, Natural, NonNegative, Positive
from lexigraph.stages import Inputs


class Hybrid(Sgc, kind="model/hybrid"):
    """SGC's scores s (rows × classes) and the topic shares θ (rows × topics) under a residual head.

    h = s + U · dropout([s, θ])           projected to the classes, plus a skip connection from SGC
    h ← h + V_k · dropout(ReLU(h))        for each of `depth` layers; the last h is the logits

    U and V start at zero, so that training starts as SGC. They are stored divided by `head_scale`, which
    makes their weight decay stronger: a free head would amplify s and so undo the decay on SGC's weights.
    """

    depth: Natural
    dropout: Dropout
    head_scale: Positive
    topic_scale: NonNegative
    max_scores: Count  # each dense layer holds several copies of them; beyond it, h = s + U · dropout(θ)
    longest_row: Positive | None = None  # maximum norm of θ: large features would escape the weight decay

    def build(self, sizes: Sizes) -> None:
        super().build(sizes)
        self.dense = sizes.rows * sizes.classes <= self.max_scores
        merged, depth = (sizes.classes + sizes.features, self.depth) if self.dense else (sizes.features, 0)
        self.condense = nn.Parameter(torch.zeros(merged, sizes.classes))
        self.layers = nn.Parameter(torch.zeros(depth, sizes.classes, sizes.classes))

    def prepare(self, inputs: Inputs[np.ndarray, Adjacency], train: np.ndarray) -> None:
        if not self.dense:
            log.info("Cap: the head only adds the topics to SGC's scores (model.max_scores).")
        super().prepare(inputs, train)

    def batcher(self, inputs: Inputs[np.ndarray, Adjacency]) -> Batcher:
        graph_batch = super().batcher(inputs)
        return lambda rows: (graph_batch(rows), self._topics(inputs.features[rows]))

    def _topics(self, shares: np.ndarray) -> Tensor:
        topics = torch.from_numpy(shares).to(self.device)
        return topics.renorm(2, 0, self.longest_row) if self.longest_row else topics

    def forward(self, batch: Any) -> Tensor:
        graph_batch, topics = batch
        return self._merged(super().forward(graph_batch), topics)

    def new_hidden_rows(self, inputs: Inputs[np.ndarray, Attachment], memory: Memory) -> Iterator[Tensor]:
        for scores in super().new_hidden_rows(inputs, memory):
            yield self._merged(scores, self._topics(inputs.features))

    def _merged(self, scores: Tensor, topics: Tensor) -> Tensor:
        merged = topics * self.topic_scale
        if self.dense:
            merged = torch.cat([scores * self.head_scale, merged], 1)
        hidden = scores + F.dropout(merged, self.dropout, self.training) @ self.condense
        for layer in self.layers * self.head_scale:
            hidden = hidden + F.dropout(hidden.relu(), self.dropout, self.training) @ layer
        return hidden
