"""One-against-rest linear SVMs for many classes at once, by block coordinate ascent on the dual.

Each class minimises Σ_i max(0, 1 - w·x_i)² over its rows + Σ_i max(0, w·x_i)² over the others + λ‖w‖².
With signs s_i = ±1, the solution is w = Σ_i s_i a_i x_i for some a ≥ 0. A step raises the dual in the a of
one batch of rows, for every class together, so it costs two products of a sparse matrix with a dense one.
Keeping a ≥ 0 takes half the passes of `training.dual`, which serves any smooth loss.
"""

import numpy as np
import torch
from scipy.sparse import csr_array, hstack
from torch import Tensor

from lexigraph.ops.dual import DualBatch, dealt, shared_step

PENALTY = 0.5  # λ
PASSES = 4  # more bring the dual closer to its optimum, and no more accuracy
CLASSES_AT_ONCE = 384  # bounds the dense weights and duals
MOST_WEIGHTS = 8_000_000
LEAST_WEIGHT = 0.01


def fit_svm(features: csr_array, labels: csr_array, seed: int) -> csr_array:
    """Columns × classes, less the smallest weights. `labels` is rows × classes, 0 or 1."""
    random, (rows, classes) = np.random.default_rng(seed), labels.shape
    batches = [_Batch(features[batch], labels[batch]) for batch in dealt(np.arange(rows), random)]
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


class _Batch(DualBatch):
    def __init__(self, features: csr_array, labels: csr_array) -> None:
        super().__init__(features)
        self.labels, self.curvature = labels, self.gram() + PENALTY * torch.eye(features.shape[0])

    def step(self, weights: Tensor, duals: Tensor, targets: Tensor) -> None:
        """Changes `weights` and `duals` in place."""
        signs = 2 * targets - 1
        slope = targets - signs * self.scores(weights) - PENALTY * duals
        move = self._move(slope, duals)
        move += self._move(slope - signs * (self.curvature @ (signs * move)), duals + move)
        duals += move
        self.add_to(weights, signs * move)

    def _move(self, slope: Tensor, duals: Tensor) -> Tensor:
        alone = torch.maximum(slope, -duals * self.curvature.diagonal()[:, None]).abs()
        return torch.maximum(shared_step(slope, alone, self.curvature), -duals)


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
