"""Rows cut into blocks, which bounds the memory of a step."""

from itertools import pairwise

import numpy as np


def in_blocks(rows: np.ndarray, size: int = 2048) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def even_spans(work: np.ndarray, budget: int) -> list[slice]:
    """Slices of consecutive rows whose `work` adds up to about `budget`."""
    cuts = np.flatnonzero(np.diff((np.cumsum(work, dtype=np.int64) - work) // budget)) + 1
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(work)])]
