"""The sources that count neighbours' labels. X weighs each row's neighbours, and Y holds the shown labels."""

import numpy as np
import torch
from scipy.sparse import csr_array, vstack

from lexigraph.auto.sources import Linear, TrainingSet
from lexigraph.ops.blocks import in_blocks

BELIEFS_PER_ROW = 8


class Votes(Linear, kind="auto/votes"):
    """√(X Y)."""

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        self.weights = training.labels

    def scores(self, view: csr_array) -> np.ndarray:
        return np.sqrt(super().scores(view))


class Spread(Votes, kind="auto/spread"):
    """√(X B), after steps of B ← 0.2 B₀ + 0.8 X B from the training's beliefs B₀, as in Correct & Smooth."""

    steps: int = 2

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        self.weights = start = training.beliefs
        for _ in range(self.steps):
            blocks = in_blocks(np.arange(view.shape[0]))
            mixed = (0.2 * start[rows] + 0.8 * (view[rows] @ self.weights) for rows in blocks)
            self.weights = vstack([likeliest(block.toarray()) for block in mixed], format="csr")


def likeliest(beliefs: np.ndarray) -> csr_array:
    """Each row's largest entries."""
    values, classes = torch.from_numpy(beliefs).topk(min(BELIEFS_PER_ROW, beliefs.shape[1]))
    starts = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
    return csr_array((values.numpy().ravel(), classes.int().numpy().ravel(), starts), beliefs.shape)
