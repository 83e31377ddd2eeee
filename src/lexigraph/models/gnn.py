"""A stack of any of PyG's convolutions, laid out as in You, Ying and Leskovec 2020, Design Space for GNNs."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from scipy.sparse import csr_array, vstack
from torch import Tensor, nn

from lexigraph.graphs.base import Adjacency, Attachment, scaled
from lexigraph.models.base import Batcher, Memory, Network, Sizes, glorot
from lexigraph.models.convolutions import Convolution
from lexigraph.models.subgraphs import Sampler, Subgraph, sampled
from lexigraph.ops.blocks import even_spans
from lexigraph.ops.dropout import relu_dropout
from lexigraph.ops.matrices import Constant, constant
from lexigraph.parts import Count, Dropout
from lexigraph.stages import Inputs, Matrix

MESSAGES_PER_BLOCK = 2**24  # numbers, when scoring
_CSR = ("data", "indices", "indptr")

Neighbourhood = tuple[Constant, list[Subgraph]]  # the outermost nodes' features, and a subgraph a layer


class Gnn(Network, kind="model/gnn"):
    """H = dropout(ReLU(X W + b));  H ← dropout(ReLU(norm(conv(H)))) + H, `layers` times;  logits = H W1 + b1

    X: rows × features, dense or sparse. Every H is rows × hidden. The "+ H" is there with `residual`.
    """

    conv: str
    arguments: dict[str, Any]
    layers: Count
    hidden: Count
    heads: Count
    norm: Literal["none", "layer", "batch"]
    residual: bool
    dropout: Dropout
    neighbours: Count | None

    requires: ClassVar[tuple[str, ...]] = ("torch-geometric",)
    scoring_batch: ClassVar[int | None] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.convolution = Convolution(self.conv, self.hidden, self.heads, self.arguments)
        self.plan = self.convolution.plan

    def measure(self, inputs: Inputs[Matrix, Adjacency], classes: int) -> Sizes:
        self.link_counts = (np.diff(inputs.graph.matrix.indptr) - 1).clip(0, self.neighbours)
        return super().measure(inputs, classes)

    def build(self, sizes: Sizes) -> None:
        from torch_geometric.nn import BatchNorm

        def after_conv() -> nn.Module:
            batch_norm = partial(BatchNorm, allow_single_element=True)
            norm: Any = {"none": nn.Identity, "layer": nn.LayerNorm, "batch": batch_norm}[self.norm]
            narrow = nn.Identity if self.plan.width == self.hidden else nn.Linear
            return nn.Sequential(narrow(self.plan.width, self.hidden), norm(self.hidden))

        self.weight, self.bias = glorot(sizes.features, self.hidden), nn.Parameter(torch.zeros(self.hidden))
        link_counts = vars(self).get("link_counts")  # on loading, the weights bring what came of them
        self.convs = nn.ModuleList(self.convolution.make(link_counts) for _ in range(self.layers))
        self.norms = nn.ModuleList(after_conv() for _ in range(self.layers))
        self.head = nn.Linear(self.hidden, sizes.classes)

    def activations(self, sizes: Sizes, rows: int) -> int:
        messages = 0 if self.plan.product else self.link_counts.mean()
        return int(rows * self.hidden * (self.layers + messages))

    def _embedded(self, features: Constant) -> Tensor:
        hidden = features @ self.weight
        return relu_dropout(hidden + self.bias.to(hidden.dtype), self.dropout, self.training)

    def _layer(self, number: int, hidden: Tensor, first: Tensor, graph: Subgraph) -> Tensor:
        output = self.norms[number](self.convolution.apply(self.convs[number], hidden, first, graph))
        output = relu_dropout(output.clone(), self.dropout, self.training)  # the layer's gradient may read it
        return output + hidden[: graph.targets] if self.residual else output

    def _sampler(self, graph: Adjacency) -> Sampler:
        weights = graph.weights().sorted_indices()
        return Sampler(weights, weights.sum(1), self.neighbours, self.device)

    def batcher(self, inputs: Inputs[Matrix, Adjacency]) -> Batcher:
        sampler = self._sampler(inputs.graph)

        def neighbourhood(rows: np.ndarray, random: bool) -> Neighbourhood:
            graphs: list[Subgraph] = []
            for _ in range(self.layers):
                graphs.insert(0, sampler.around(graphs[0].nodes if graphs else rows, self.plan.hops, random))
            return constant(inputs.features[graphs[0].nodes], self.device), graphs

        @lru_cache(2)  # the training and the validation rows, where each are one batch
        def fixed(rows: bytes) -> Neighbourhood:
            return neighbourhood(np.frombuffer(rows, np.int64), False)

        def batch(rows: np.ndarray) -> Neighbourhood:
            if self.training and self.neighbours:
                return neighbourhood(rows, True)
            return fixed(rows.astype(np.int64).tobytes())

        # Made at each step, since a batch may serve in every epoch, and its sample must not.
        return lambda rows: partial(batch, rows)

    def forward(self, batch: Callable[[], Neighbourhood]) -> Tensor:
        features, graphs = batch()
        hidden = first = self._embedded(features)
        for number, graph in enumerate(graphs):
            hidden = self._layer(number, hidden, first[: len(hidden)], graph)
        return hidden

    def _states(self, features: Matrix, sampler: Sampler, layers: int) -> list[Tensor]:
        """H of every row, before the first layer and after each. A layer takes a block of rows at a time."""
        states, rows = [self._embedded(constant(features, self.device))], np.arange(features.shape[0])
        work = 1 + np.diff(sampler.graph.indptr).clip(0, self.neighbours)
        # Several hops from any block reach most of the graph, so blocks would only repeat the work.
        spans = even_spans(work, MESSAGES_PER_BLOCK // self.hidden) if self.plan.hops == 1 else [slice(None)]
        for number in range(layers):
            output = torch.empty_like(states[0])
            for span in spans:
                graph = sampler.around(rows[span], self.plan.hops)
                output[span] = self._layer(number, states[-1][graph.nodes], states[0][graph.nodes], graph)
            states.append(output)
        return states

    def hidden_rows(self, inputs: Inputs[Matrix, Adjacency], rows: np.ndarray) -> Iterator[Tensor]:
        yield self._states(inputs.features, self._sampler(inputs.graph), self.layers)[-1][rows]

    def remember(self, inputs: Inputs[Matrix, Adjacency]) -> Memory:
        sampler = self._sampler(inputs.graph)
        arrays = {"degrees": sampler.degrees}
        if self.plan.hops > 1:
            links = sampled(sampler.graph, np.arange(len(inputs)), self.neighbours, False)
            arrays |= {name: getattr(links, name) for name in _CSR}
        memory = {name: torch.from_numpy(array) for name, array in arrays.items()}  # the CPU samples
        states = self._states(inputs.features, sampler, self.layers - 1)
        return memory | {f"hidden{number}": state for number, state in enumerate(states)}

    def new_hidden_rows(self, inputs: Inputs[Matrix, Attachment], memory: Memory) -> Iterator[Tensor]:
        sampler, stored = self._joined(inputs.graph, memory), len(memory["degrees"])
        graph = sampler.around(stored + np.arange(len(inputs)), self.plan.hops)
        others = graph.nodes[graph.targets :]
        hidden = self._embedded(constant(inputs.features, self.device))
        first = torch.cat([hidden, memory["hidden0"][others]])
        for number in range(self.layers):
            hidden = self._layer(number, torch.cat([hidden, memory[f"hidden{number}"][others]]), first, graph)
        yield hidden

    def _joined(self, attachment: Attachment, memory: Memory) -> Sampler:
        """The stored graph, and after it the new rows. No link leads out of a new row."""
        degrees = memory["degrees"].numpy()
        new = scaled(attachment.matrix, attachment.own**-0.5, np.sqrt(degrees + 1)).sorted_indices()
        shape = (len(degrees), len(degrees))
        arrays = tuple(memory[name].numpy() for name in _CSR if name in memory)
        graph = vstack([csr_array(arrays or shape, shape, np.float32), new], "csr", np.float32)
        return Sampler(graph, np.concatenate([degrees, new.sum(1)]), self.neighbours, self.device)
