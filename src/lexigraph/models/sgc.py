"""SGC: Wu et al. 2019, Simplifying Graph Convolutional Networks."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from lexigraph.core.console import log, progress
from lexigraph.graphs.base import Adjacency, Attachment
from lexigraph.models.base import Batcher, Memory, Network, Sizes
from lexigraph.models.spreading import gather
from lexigraph.ops.matrices import Sparse
from lexigraph.parts import Count
from lexigraph.stages import Inputs

COLUMNS_PER_BLOCK = 256


class Sgc(Network, kind="model/sgc"):
    """logits = scale(Â²) · W, where `scale` maps each column's range over the training rows to [0, 1].

    Â²: rows × nodes. W: nodes × classes. Â² is never made: with V = W / range, the logits are
    Â (Â V) - minimum · V. Past `max_weights`, only the commonest words have a row of W.
    """

    max_weights: Count

    scoring_batch: ClassVar[int | None] = None

    def build(self, sizes: Sizes) -> None:
        words = sizes.nodes - sizes.rows
        self.first, width = 0, sizes.nodes
        if width * sizes.classes > self.max_weights and words:
            self.first, width = sizes.rows, min(words, max(self.max_weights // sizes.classes, 1))
        self.weight = nn.Parameter(torch.zeros(width, sizes.classes))
        self.scale, self.minimum = nn.Buffer(torch.ones(width, 1)), nn.Buffer(torch.zeros(width))

    def _weighted_columns(self, graph: csr_array) -> csr_array:
        width = len(self.weight)
        return graph if width == graph.shape[1] else graph[:, self.first : self.first + width]

    def prepare(self, inputs: Inputs[Any, Adjacency], train: np.ndarray) -> None:
        if self.first:
            log.info(
                "Cap: only the %s commonest words have weights (model.max_weights).", f"{len(self.weight):,}"
            )
        graph = inputs.graph.matrix
        rows = Sparse(graph[train], self.device)
        block = torch.zeros(graph.shape[0], COLUMNS_PER_BLOCK, device=self.device)
        for start in progress(range(0, len(self.weight), COLUMNS_PER_BLOCK), "Scaling Â²", unit=" blocks"):
            width = min(COLUMNS_PER_BLOCK, len(self.weight) - start)
            columns = graph[self.first + start : self.first + start + width].tocoo()  # Â is symmetric
            places = tuple(torch.from_numpy(axis).to(self.device) for axis in (columns.col, columns.row))
            block[places] = torch.from_numpy(columns.data).to(self.device)
            squared = rows.multiply(block)[:, :width]
            block[places] = 0
            low, high = squared.amin(0), squared.amax(0)
            self.minimum[start : start + width] = low
            self.scale[start : start + width, 0] = torch.where(high > low, 1 / (high - low), 0)

    def batcher(self, inputs: Inputs[Any, Adjacency]) -> Batcher:
        graph = inputs.graph.matrix
        columns = self._weighted_columns(graph)
        propagated = Sparse(columns, self.device, symmetric=columns is graph)
        return lambda rows: (propagated, Sparse(graph[rows], self.device))

    def forward(self, batch: Any) -> Tensor:
        propagated, graph_rows = batch
        scaled = self.weight * self.scale
        return graph_rows @ (propagated @ scaled) - self.minimum @ scaled

    def remember(self, inputs: Inputs[Any, Adjacency]) -> Memory:
        columns = Sparse(self._weighted_columns(inputs.graph.matrix), self.device)
        return {"spread": columns @ (self.weight * self.scale)}

    def new_hidden_rows(self, inputs: Inputs[Any, Attachment], memory: Memory) -> Iterator[Tensor]:
        scaled = self.weight * self.scale
        own = Sparse(self._weighted_columns(inputs.graph.matrix), self.device) @ scaled
        yield gather(inputs.graph, memory["spread"], own) - self.minimum @ scaled
