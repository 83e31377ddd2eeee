"""What solvers in the dual need of a batch of sparse rows. There, the weights are Xᵀ times the duals."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from lexigraph.ops.matrices import Sparse

ROWS_PER_BATCH = 96


def dealt(rows: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    return np.array_split(random.permutation(rows), -(-len(rows) // ROWS_PER_BATCH))


class DualBatch:
    def __init__(self, features: csr_array) -> None:
        self._features = features
        self.scores = Sparse(features, torch.device("cpu")).multiply  # X W

    def gram(self) -> Tensor:
        return torch.from_numpy((self._features @ self._features.T).toarray())

    def add_to(self, weights: Tensor, moves: Tensor) -> None:
        """W += Xᵀ moves. Xᵀ is made anew, because its 64-bit coordinates would triple a batch's memory."""
        features = self._features
        rows = np.repeat(np.arange(features.shape[0]), np.diff(features.indptr))
        places, values = torch.from_numpy(np.stack([features.indices, rows])), torch.from_numpy(features.data)
        transposed = torch.sparse_coo_tensor(places, values, features.shape[::-1], check_invariants=False)
        weights.addmm_(transposed, moves)


def shared_step(slope: Tensor, alone: Tensor, curvature: Tensor) -> Tensor:
    """A safe step for every row and class at once, under a `curvature` without negative entries.

    For any u > 0, the diagonal (G u) / u bounds such a matrix G. With u as the size of the move that each
    dual would make `alone`, rows slow each other only where both move.
    """
    return slope * alone / (curvature @ alone + 1e-12)
