"""One-against-rest linear SVMs for many classes at once, by block coordinate ascent on the dual.

Each class minimises Σ_i max(0, 1 - w·x_i)² over its rows + Σ_i max(0, w·x_i)² over the others + λ‖w‖².
With signs s_i = ±1, the solution is w = Σ_i s_i a_i x_i for some a ≥ 0. A step raises the dual in the a of
one batch of rows, for every class together, so it costs two products of a sparse matrix with a dense one.
"""

import numpy as np
import torch
from scipy.sparse import csr_array, hstack
from torch import Tensor

from lexigraph.ops.matrices import Sparse

PENALTY = 0.5  # λ
PASSES = 4  # more bring the dual closer to its optimum, and no more accuracy
ROWS_PER_BATCH = 96
CLASSES_AT_ONCE = 384  # bounds the dense weights and duals
MOST_WEIGHTS = 8_000_000
LEAST_WEIGHT = 0.01


def fit_svm(features: csr_array, labels: csr_array, seed: int) -> csr_array:
    """Columns × classes, less the smallest weights. `labels` is rows × classes, 0 or 1."""
    random, (rows, classes) = np.random.default_rng(seed), labels.shape
    batches = [
        _Batch(features[batch], labels[batch])
        for batch in np.array_split(random.permutation(rows), -(-rows // ROWS_PER_BATCH))
    ]
    order = np.concatenate([random.permutation(len(batches)) for _ in range(PASSES)]).tolist()
    blocks = []
    for chosen in np.array_split(np.arange(classes), -(-classes // CLASSES_AT_ONCE)):
        weights = torch.zeros(features.shape[1], len(chosen))
        members = [torch.from_numpy(batch.labels[:, chosen].astype(bool).toarray()) for batch in batches]
        duals = [torch.zeros(member.shape) for member in members]
        for number in order:
            batches[number].step(weights, duals[number], members[number].float())
        blocks.append(_largest(weights.numpy(), MOST_WEIGHTS * len(chosen) // classes))
    return hstack(blocks, format="csr")


class _Batch:
    def __init__(self, features: csr_array, labels: csr_array) -> None:
        self.features, self.labels, self.product = features, labels, Sparse(features, torch.device("cpu"))
        gram = torch.from_numpy((features @ features.T).toarray())
        self.gram = gram + PENALTY * torch.eye(len(gram))

    def step(self, weights: Tensor, duals: Tensor, targets: Tensor) -> None:
        """Changes `weights` and `duals` in place.

        No feature is negative, so for any u > 0 the diagonal (G u) / u bounds the batch's Gram matrix G.
        With u as the move that each dual would make alone, rows slow each other only where both move.
        """
        signs = 2 * targets - 1
        slope = targets - signs * self.product.multiply(weights) - PENALTY * duals
        move = self._move(slope, duals)
        move += self._move(slope - signs * (self.gram @ (signs * move)), duals + move)
        duals += move
        weights.addmm_(self._transpose(), signs * move)

    def _transpose(self) -> Tensor:
        """Made at every step, because its 64-bit coordinates would triple the memory of all the batches."""
        rows = np.repeat(np.arange(len(self.gram)), np.diff(self.features.indptr))
        places = torch.from_numpy(np.stack([self.features.indices, rows]))
        values, shape = torch.from_numpy(self.features.data), self.features.shape[::-1]
        return torch.sparse_coo_tensor(places, values, shape, check_invariants=False)

    def _move(self, slope: Tensor, duals: Tensor) -> Tensor:
        alone = torch.maximum(slope, -duals * self.gram.diagonal()[:, None]).abs()
        return torch.maximum(slope * alone / (self.gram @ alone + 1e-12), -duals)


def _largest(weights: np.ndarray, limit: int) -> csr_array:
    """About `limit` entries at most."""
    sample = np.abs(weights[:: 1 + weights.size // 1_000_000])
    least = (
        max(LEAST_WEIGHT, float(np.quantile(sample, max(0, 1 - limit / weights.size)))) if weights.size else 0
    )
    places = np.flatnonzero((weights > least) | (weights < -least))
    starts = np.searchsorted(places, np.arange(len(weights) + 1) * weights.shape[1])
    columns = places % weights.shape[1]
    return csr_array(
        (weights.ravel()[places], columns.astype(np.int32), starts.astype(np.int32)), weights.shape
    )
