"""Any convolution of `torch_geometric.nn`, made from its class name and applied to a subgraph."""

import dataclasses
import difflib
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array
from torch import Tensor, nn

from lexigraph.core.errors import UserError
from lexigraph.models.subgraphs import Sampler, Subgraph
from lexigraph.ops.matrices import Sparse

_NODES = 200  # of the graph that a layer is tried on
_LARGEST_COUNT = 1024  # of hops, relations or the like, so that making and trying a layer comes to an end
_WIDTHS = ("in_channels", "out_channels", "channels")
_HEADS = ("heads", "num_heads")
# For arguments that PyG gives no default. Saved models rely on these values.
_DEFAULTS = {
    "K": 3, "alpha": 0.1, "num_layers": 1, "num_relations": 1, "edge_dim": 1, "dim": 1, "kernel_size": 3,
    "filter_size": 2, "hidden_channels": 16,
    "aggregators": ["mean", "max", "std"], "scalers": ["identity", "amplification"],
}  # fmt: skip
_RESERVED = {
    **dict.fromkeys((*_WIDTHS, "nn"), "it follows from model.hidden"),
    **dict.fromkeys(_HEADS, "set model.heads"),
    **dict.fromkeys(("flow", "node_dim", "deg"), "it follows from the graph"),
    "cached": "each batch has a graph of its own",
}
_UNSUITED = {
    "DNAConv": "it reads the outputs of all earlier layers, and each layer here gets the last one's",
    "MeshCNNConv": "it needs a mesh, in which every node has four neighbours",
    "NNConv": "it makes a matrix of weights from each link's features, and links have none",
}
_GIVEN = {"self", "x", "x_0", "edge_index", "edge_type", "edge_attr"}


def convolutions() -> dict[str, Any]:
    """The only classes that a config or a saved model can name."""
    import torch_geometric.nn as pyg

    classes = {name: item for name, item in vars(pyg).items() if inspect.isclass(item)}
    return {name: cls for name, cls in classes.items() if pyg.MessagePassing in cls.__mro__[1:]}


@dataclass(frozen=True)
class Plan:
    """How a layer is called, so that a subgraph gives what the whole graph would."""

    hops: int
    form: Literal["bipartite", "in_degrees", "out_degrees"]
    width: int  # of its output
    product: Callable[..., Tensor] | None = None  # a `propagate` that stores no message for each link


@dataclass
class Convolution:
    name: str
    hidden: int
    heads: int
    arguments: Mapping[str, Any]

    def __post_init__(self) -> None:
        self._check_settings()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            self.plan = self._find_plan()

    @cached_property
    def _class(self) -> Any:
        if self.name not in (known := convolutions()):
            names = {name.lower(): name for name in known}
            close = difflib.get_close_matches(f"{self.name.lower().removesuffix('conv')}conv", names, 1)
            example = names[close[0]] if close else "GCNConv"
            raise UserError(
                f"model.conv={self.name} is not a convolution of torch_geometric.nn. "
                f"Give a class name, such as {example}."
            )
        return known[self.name]

    @cached_property
    def _takes(self) -> dict[str, bool]:
        """The constructor's arguments, and whether each is required."""
        return _parameters(self._class.__init__)

    @cached_property
    def _reads(self) -> dict[str, bool]:
        reads = _parameters(self._class.forward)
        if self.name == "FAConv" and self.arguments.get("normalize", True):  # it then refuses weights
            del reads["edge_weight"]
        return reads

    def _check_settings(self) -> None:
        if lacking := [name for name, required in self._reads.items() if required and name not in _GIVEN]:
            raise self._refusal(f"it needs {', '.join(lacking)}, and there are only features and links")
        if "edge_index" not in self._reads:
            raise self._refusal("it makes a graph of its own among the rows, and reads no links")
        if self.name in _UNSUITED:
            raise self._refusal(_UNSUITED[self.name])
        if self.name == "ChebConv" and self.arguments.get("normalization", "sym") != "sym":
            raise self._refusal("without normalization=sym it scales by the largest weight in each batch")
        if self.heads > 1 and not self._takes.keys() & _HEADS:
            raise UserError(f"model.conv={self.name} has no heads. Set model.heads=1.")
        if self._concatenates and self.hidden % self.heads:
            raise UserError(f"Make model.hidden={self.hidden} a multiple of model.heads={self.heads}.")
        for name in self.arguments.keys() & _RESERVED:
            raise UserError(f"model.arguments.{name} cannot be set: {_RESERVED[name]}.")
        known = sorted({*self._takes, "aggr", "aggr_kwargs"} - {"self", *_RESERVED})
        for name in self.arguments.keys() - known:
            raise UserError(
                f"model.arguments.{name} is not an argument. {self.name} has: {', '.join(known)}."
            )
        limit = max(_LARGEST_COUNT, self.hidden)
        for name, value in self.arguments.items():
            if _largest_integer(value) > limit:
                raise UserError(
                    f"model.arguments.{name}={value} is too large. Keep its counts within {limit}."
                )

    @property
    def _concatenates(self) -> bool:
        return "concat" in self._takes and self.arguments.get("concat", True)

    def _refusal(self, reason: str) -> UserError:
        mend = "model.arguments or model.conv" if self.arguments else "model.conv"
        return UserError(f"model.conv={self.name} cannot work here: {reason}. Change {mend}.")

    @cached_property
    def _options(self) -> dict[str, Any]:
        options = {name: value for name, value in _DEFAULTS.items() if self._takes.get(name)}
        options |= {"edge_dim": 1} if self.name == "GINEConv" else {}  # optional there, but links are narrow
        sizes = dict.fromkeys(_WIDTHS, self.hidden) | dict.fromkeys(_HEADS, self.heads)
        sizes["out_channels"] //= self.heads if self._concatenates else 1
        return (
            options | {name: size for name, size in sizes.items() if name in self._takes} | {**self.arguments}
        )

    def make(self, link_counts: np.ndarray | None = None) -> Any:
        """A new layer. `link_counts`, one for each node, are for a layer that scales by the usual degree."""
        options, width = dict(self._options), self.hidden
        if self._takes.get("nn"):
            inputs = 2 * width if self.name == "EdgeConv" else width  # it reads both ends of a link
            options["nn"] = nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width))
        if self._takes.get("deg"):
            options["deg"] = torch.from_numpy(np.bincount([1] if link_counts is None else link_counts))
        return self._class(**options)

    def apply(
        self, layer: Any, x: Tensor, first: Tensor, graph: Subgraph, plan: Plan | None = None
    ) -> Tensor:
        """The output for the subgraph's targets. `x` is its nodes' input, and `first` the first layer's."""
        plan = plan or self.plan
        edge_index, weights = graph.edge_index, graph.weights
        if padded := plan.form != "bipartite" and "edge_weight" in self._reads:
            edge_index, weights = (
                graph.with_in_degrees if plan.form == "in_degrees" else graph.with_out_degrees
            )
        given: dict[str, Any] = {"x": x, "x_0": first} if "x_0" in self._reads else {"x": x}
        given = {name: F.pad(rows, (0, 0, 0, 1)) if padded else rows for name, rows in given.items()}
        if plan.form == "bipartite":
            given["x"] = x, x[: graph.targets]
        if "edge_weight" in self._reads:
            given["edge_weight"] = weights
        if "edge_type" in self._reads:
            given["edge_type"] = torch.zeros_like(edge_index[0])
        if "edge_attr" in self._reads and (self._options.get("edge_dim") or self._options.get("dim")):
            given["edge_attr"] = weights[:, None]
        if plan.product and x.is_cpu:
            layer.propagate = plan.product
        # One row has no batch statistics, so the running ones serve.
        parts = layer.modules() if layer.training and graph.targets == 1 else ()
        norms = [part.eval() for part in parts if isinstance(part, nn.BatchNorm1d)]
        try:
            return layer(edge_index=edge_index, **given)[: graph.targets]
        finally:
            for norm in norms:
                norm.train()
            vars(layer).pop("propagate", None)

    def _find_plan(self) -> Plan:
        """Tries the cheapest ways first, against PyG's own answer on the whole of a small graph."""
        x, steps = torch.randn(_NODES, self.hidden), []
        sampler = _trial_graph()
        try:
            layer, whole = self.make(), sampler.around(np.arange(_NODES), 1)
            on_whole = partial(self.apply, layer, x, x, whole, Plan(1, "in_degrees", 0))
            on_whole()  # some arguments are read only in training
            with layer.eval().register_propagate_forward_hook(lambda *_: steps.append(1)):
                expected = on_whole()
        except Exception as error:  # PyG raises many kinds, for arguments and for missing extras
            cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
            raise self._refusal(f'PyG says "{cause}"') from None
        hops, width = max(len(steps), 1), expected.shape[1]
        plans = [Plan(1, "bipartite", width)] if hops == 1 else []
        plans += [Plan(hops, "in_degrees", width), Plan(hops, "out_degrees", width)]
        plans += [Plan(hops + 1, "in_degrees", width)]  # for a layer that counts its neighbours' links

        def agrees_on(plan: Plan, rows: list[int]) -> bool:
            graph = sampler.around(np.array(rows), plan.hops)
            with suppress(Exception):
                found = self.apply(layer, x[graph.nodes], x[graph.nodes], graph, plan)
                return torch.allclose(found, expected[rows], rtol=1e-4, atol=1e-5)
            return False

        def agrees(plan: Plan) -> bool:
            return all(agrees_on(plan, rows) for rows in ([5, 0], [1], [_NODES - 1]))

        if not (plan := next(filter(agrees, plans), None)):
            raise self._refusal("it fails on a row without links, or reads the other rows of a batch")
        product = partial(_summed, layer.aggr == "mean") if layer.fuse else _attended
        quick = dataclasses.replace(plan, product=product)
        return quick if layer.aggr in ("add", "sum", "mean") and agrees(quick) else plan


def _trial_graph() -> Sampler:
    """A chain too long for any neighbourhood, with uneven weights and degrees. The last node has no link."""
    chain, skips = np.arange(_NODES - 2), np.arange(0, _NODES - 3, 3)
    ends = np.concatenate([chain, skips]), np.concatenate([chain + 1, skips + 2])
    half = csr_array(((0.5 + ends[0] % 4).astype(np.float32), ends), shape=(_NODES, _NODES))
    return Sampler(half + half.T, (half + half.T).sum(1), None, torch.device("cpu"))


def _largest_integer(value: Any) -> int:
    if isinstance(value, Mapping | list):
        return max(map(_largest_integer, value.values() if isinstance(value, Mapping) else value), default=0)
    return value if isinstance(value, int) else 0


def _parameters(function: Any) -> dict[str, bool]:
    parameters = inspect.signature(function).parameters.values()
    named = (item for item in parameters if item.kind not in (item.VAR_POSITIONAL, item.VAR_KEYWORD))
    return {item.name: item.default is item.empty for item in named}


def _summed(
    mean: bool, edge_index: Tensor, x: Any, edge_weight: Tensor | None = None, size: Any = None
) -> Tensor:
    """`propagate` for a weighted sum or mean. It raises for weights that need a gradient."""
    inputs, outputs = x if isinstance(x, tuple) else (x, x)
    sources, targets = edge_index.numpy()
    weights = np.ones(len(sources), np.float32) if edge_weight is None else edge_weight.float().numpy()
    weights = weights / np.bincount(targets).astype(np.float32)[targets] if mean else weights
    matrix = csr_array((weights, (targets, sources)), shape=(len(outputs), len(inputs)))
    return Sparse(matrix, inputs.device) @ inputs


def _attended(edge_index: Tensor, x: tuple[Tensor, Tensor], alpha: Tensor, size: Any = None) -> Tensor:
    """`propagate` for attention: each head's sum of `x` (nodes × heads × width), weighted by `alpha`."""
    targets, order = edge_index[1].sort(stable=True)
    sources, starts = edge_index[0, order], torch.searchsorted(targets, torch.arange(len(x[1])))
    heads = zip(x[0].float().unbind(1), alpha.float().index_select(0, order).unbind(1), strict=True)
    sums = [
        F.embedding_bag(
            sources, rows.contiguous(), starts, mode="sum", per_sample_weights=weights.contiguous()
        )
        for rows, weights in heads
    ]
    return torch.stack(sums, 1)
