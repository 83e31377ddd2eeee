"""The usual PyG script: two of one layer, on the whole graph, given as `edge_index` or as `csr`."""

import sys

import torch
import torch.nn.functional as F
import torch_geometric.nn as pyg

from benchmarks.peers.common import Job, job
from benchmarks.peers.gcn import as_torch, fit_whole_graph


def train(layout: str, task: Job) -> None:
    settings, device = task.settings, task.device
    x, targets, train_rows, val_rows = (
        torch.from_numpy(array).to(device) for array in (task.stage("features"), task.targets, *task.rows)
    )
    edges = as_torch(task.stage("graph").weights().sorted_indices(), device)
    edges = edges if layout == "csr" else edges.to_sparse_coo().indices()
    name, hidden = settings.model["conv"], settings.model["hidden"]
    options = {"cached": True} if name == "GCNConv" else {}
    first, second = layers = torch.nn.ModuleList(
        getattr(pyg, name)(*widths, **options)
        for widths in [(x.shape[1], hidden), (hidden, int(targets.max()) + 1)]
    ).to(device)

    def logits(training: bool) -> torch.Tensor:
        return second(F.dropout(first(x, edges).relu(), settings.model["dropout"], training), edges)

    fit_whole_graph(logits, layers.parameters(), targets, train_rows, val_rows, task)


if __name__ == "__main__":
    torch.manual_seed(0)
    train(sys.argv[1], job())
