"""A two-layer GCN on stock layers: `dgl` or `pyg`. Without features its first layer is a lookup."""

import sys
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import torch
import torch.nn.functional as F
from scipy.sparse import csr_array

from benchmarks.peers.common import Job, fit, job


def as_torch(matrix: csr_array, device: str) -> torch.Tensor:
    with warnings.catch_warnings(action="ignore"):
        pieces = map(
            torch.from_numpy, (matrix.indptr.astype("int64"), matrix.indices.astype("int64"), matrix.data)
        )
        return torch.sparse_csr_tensor(*pieces, size=matrix.shape).to(device)


def layers(
    library: str, graph: csr_array, widths: list[int], lookup: bool, device: str
) -> tuple[Any, Any, Any]:
    """The two layers, and how to call one. `graph` is already normalised, which saves the peers that work."""
    if library == "pyg":
        from torch_geometric.nn import GCNConv, SimpleConv

        adjacency = as_torch(graph, device)
        first = SimpleConv() if lookup else GCNConv(widths[0], widths[1], normalize=False, bias=False)
        return first, GCNConv(*widths[1:], normalize=False, bias=False), lambda layer, x: layer(x, adjacency)
    import dgl
    from dgl.nn import GraphConv

    edges = graph.tocoo()
    network = dgl.graph((torch.from_numpy(edges.row), torch.from_numpy(edges.col)))
    # DGL is much faster without edge weights, which only the word-document graph needs.
    weights, norm = (torch.from_numpy(edges.data), "none") if lookup else (None, "both")
    first = GraphConv(widths[1] if lookup else widths[0], widths[1], norm, weight=not lookup, bias=False)
    second = GraphConv(*widths[1:], norm, bias=False)
    return first, second, lambda layer, x: layer(network, x, edge_weight=weights)


def fit_whole_graph(
    logits: Callable[[bool], torch.Tensor],
    weights: Iterable[torch.Tensor],
    targets: torch.Tensor,
    train_rows: torch.Tensor,
    val_rows: torch.Tensor,
    task: Job,
) -> None:
    """Full-batch Adam. `logits` is told whether it is training."""
    settings = task.settings
    optimizer = torch.optim.Adam(
        weights, settings.optimizer["lr"], weight_decay=settings.optimizer["weight_decay"]
    )

    def epoch() -> tuple[float, float]:
        optimizer.zero_grad()
        F.cross_entropy(logits(True)[train_rows], targets[train_rows]).backward()
        optimizer.step()
        with torch.no_grad():
            scores = logits(False)[val_rows]
        accuracy = (scores.argmax(1) == targets[val_rows]).float().mean()
        return F.cross_entropy(scores, targets[val_rows]).item(), accuracy.item()

    fit(epoch, settings.trainer["max_epochs"], settings.patience)


def train(library: str, graph: csr_array, features: Any, task: Job) -> None:
    settings, device, lookup = task.settings, task.device, features is None
    targets, train_rows, val_rows = (
        torch.from_numpy(array).to(device) for array in (task.targets, *task.rows)
    )
    hidden = settings.model["hidden"]
    widths = [graph.shape[0] if lookup else features.shape[1], hidden, int(targets.max()) + 1]
    first, second, call = layers(library, graph, widths, lookup, device)
    x = torch.nn.init.xavier_uniform_(torch.empty(widths[:2])) if lookup else torch.from_numpy(features)
    x = x.to(device).requires_grad_(lookup)
    weights = [*first.to(device).parameters(), *second.to(device).parameters(), *([x] if lookup else [])]

    def logits(training: bool) -> torch.Tensor:
        return call(second, F.dropout(call(first, x).relu(), settings.model["dropout"], training))

    fit_whole_graph(logits, weights, targets, train_rows, val_rows, task)


if __name__ == "__main__":
    torch.manual_seed(0)
    task = job()
    train(sys.argv[1], task.stage("graph").matrix, task.stage("features"), task)
