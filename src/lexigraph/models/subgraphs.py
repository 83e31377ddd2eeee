"""Sampled neighbourhoods, as the small graphs that PyG's layers read. They need none of its extras."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor


def sampled(graph: csr_array, rows: np.ndarray, most: int | None, random: bool) -> csr_array:
    """These rows of `graph`, with at most `most` links each, whose weights keep the row's sum.

    The sample is systematic: evenly spaced among the row's links, from a random start or else a fixed one.
    """
    links = graph[rows]
    counts = np.diff(links.indptr)
    if most is None or counts.max(initial=0) <= most:
        return links
    kept = np.minimum(counts, most)
    starts = np.concatenate([[0], np.cumsum(kept)])
    row = np.repeat(np.arange(len(rows)), kept)
    offsets = torch.randint(2**62, (len(rows),)).numpy() % np.maximum(counts, 1) if random else counts // 2
    steps = np.arange(len(row)) - starts[row]
    picks = links.indptr[row] + (steps * counts[row] + offsets[row]) // kept[row]
    weights = links.data[picks]
    weights *= links.sum(1)[row] / np.bincount(row, weights)[row]
    return csr_array((weights, links.indices[picks], starts), shape=links.shape)


@dataclass
class Subgraph:
    """What one layer needs in order to give its output for the first `targets` of `nodes`."""

    nodes: np.ndarray
    targets: int
    inner: int  # the first so many nodes have their links; the outermost have none
    edge_index: Tensor  # sources and targets, as places in `nodes`
    weights: Tensor
    degrees: Tensor  # of `nodes` in the whole graph: the sums of their links' weights

    @cached_property
    def with_in_degrees(self) -> tuple[Tensor, Tensor]:
        """With links from one further node, which give the outermost nodes their whole degree."""
        outer = torch.arange(self.inner, len(self.nodes), device=self.weights.device)
        return self._with(torch.full_like(outer, len(self.nodes)), outer, self.degrees[self.inner :])

    @cached_property
    def with_out_degrees(self) -> tuple[Tensor, Tensor]:
        """The same for a layer that counts the links out of a node."""
        nodes = torch.arange(len(self.nodes), device=self.weights.device)
        missing = self.degrees.index_add(0, self.edge_index[0], -self.weights)
        return self._with(nodes, torch.full_like(nodes, len(nodes)), missing)

    def _with(self, sources: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        edge_index = torch.cat([self.edge_index, torch.stack([sources, targets])], 1)
        return edge_index, torch.cat([self.weights, weights])


@dataclass
class Sampler:
    graph: csr_array  # row i has the weights of the links along which node i receives messages
    degrees: np.ndarray
    neighbours: int | None
    device: torch.device

    def around(self, rows: np.ndarray, hops: int, random: bool = False) -> Subgraph:
        """The nodes within `hops` of the distinct `rows`, nearest first, and the links that lead inward."""
        places = np.full(len(self.degrees), -1)
        places[rows] = np.arange(len(rows))
        nodes, frontier, edges, weights = rows, rows, [], []
        for _ in range(hops):
            links = sampled(self.graph, frontier, self.neighbours, random)
            targets = np.repeat(places[frontier], np.diff(links.indptr))
            found = np.zeros(len(places), bool)
            found[links.indices] = True
            frontier = np.flatnonzero(found & (places < 0))
            places[frontier] = len(nodes) + np.arange(len(frontier))
            nodes = np.concatenate([nodes, frontier])
            edges.append(np.stack([places[links.indices], targets]))
            weights.append(links.data)
        arrays = np.concatenate(edges, 1), np.concatenate(weights), self.degrees[nodes]
        tensors = (torch.from_numpy(array).to(self.device) for array in arrays)
        return Subgraph(nodes, len(rows), len(nodes) - len(frontier), *tensors)
