"""Exact nearest neighbours by cosine, a block of rows at a time."""

from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array

from lexigraph.core.console import progress
from lexigraph.ops.matrices import constant

SIMILARITIES_PER_BLOCK = 2**25


def unit_length(vectors: Any, kept: np.ndarray | bool = True) -> Any:
    """Dense or sparse rows at length 1, or at length 0 where they are not `kept`."""
    return diags_array(kept / np.sqrt((vectors**2).sum(1)).clip(1e-12), format="csr") @ vectors


def nearest(stored: Any, count: int, new: Any = None) -> csr_array:
    """Each new row's cosines with its `count` nearest stored rows, where they are positive.

    Rows are of unit length or zero, dense or sparse. Without `new`, the stored rows are the queries.
    """
    queries, total = stored if new is None else new, stored.shape[0]
    count, size = min(count, total), max(SIMILARITIES_PER_BLOCK // max(stored.shape), 1)
    candidates = constant(stored, torch.device("cpu"))
    cosines, places = (np.empty((queries.shape[0], count), dtype) for dtype in (np.float32, np.int32))
    for start in progress(range(0, queries.shape[0], size), "Finding neighbours", unit=" blocks"):
        rows = slice(start, start + size)
        if isinstance(queries, np.ndarray):
            block = torch.from_numpy(queries[rows]) @ torch.from_numpy(stored).T
        else:
            block = (candidates @ torch.from_numpy(queries[rows].T.toarray("C"))).T.contiguous()
        if new is None:
            block.diagonal(start).zero_()
        cosines[rows], places[rows] = (part.numpy() for part in block.topk(count))
    starts = np.arange(0, places.size + 1, count, dtype=np.int32)
    links = csr_array((cosines.clip(0).ravel(), places.ravel(), starts), shape=(len(places), total))
    links.eliminate_zeros()
    return links.sorted_indices()
