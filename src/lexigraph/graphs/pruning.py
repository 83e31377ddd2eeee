"""Keeping each row's heaviest entries."""

import numpy as np
from scipy.sparse import csr_array


def strongest(matrix: csr_array, limit: int) -> csr_array:
    """The `limit` largest entries of each row. Ties go by column, so no row depends on another."""
    matrix = matrix.sorted_indices()
    for row in np.flatnonzero(np.diff(matrix.indptr) > limit).tolist():
        weights = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        weights[np.argsort(-weights, kind="stable")[limit:]] = 0
    matrix.eliminate_zeros()
    return matrix
