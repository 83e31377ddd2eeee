"""Sparse matrices scaled row by row. An empty row stays empty."""

import numpy as np
from scipy.sparse import csr_array


def unit_rows(matrix: csr_array) -> csr_array:
    """Each row of length 1."""
    return _divided(matrix, np.sqrt(matrix.power(2).sum(1)))


def row_shares(matrix: csr_array) -> csr_array:
    """Each row adding up to 1."""
    return _divided(matrix, matrix.sum(1))


def _divided(matrix: csr_array, sizes: np.ndarray) -> csr_array:
    data = matrix.data / np.repeat(np.maximum(sizes, 1e-30), np.diff(matrix.indptr))
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)
