"""The source for dense features, such as an encoder's."""

import numpy as np
import torch

from lexigraph.auto.sources import Source, TrainingSet
from lexigraph.ops.blocks import in_blocks
from lexigraph.parts import fitted


class Kernel(Source, kind="auto/kernel"):
    """Ridge regression on dense features with the kernel exp(2 (cosine - 1)), spanned by some shown rows."""

    most_landmarks: int = 2048
    penalty: float = 0.1

    centre: np.ndarray = fitted()
    landmarks: np.ndarray = fitted()
    weights: np.ndarray = fitted()

    def fit(self, view: np.ndarray, training: TrainingSet) -> None:
        chosen = np.random.default_rng(training.seed).permutation(training.rows)[: self.most_landmarks]
        self.centre = view.mean(0, dtype=np.float64).astype(np.float32)
        self.landmarks = self._directions(view[chosen]).numpy()
        # The added identity keeps equal landmarks from making the system singular.
        system = self.penalty * self._kernel(view[chosen]).double().numpy() + 1e-4 * np.eye(len(chosen))
        sums = np.zeros((training.labels.shape[1], len(chosen)))
        for rows in in_blocks(training.rows):
            kernel = self._kernel(view[rows]).double().numpy()
            system += kernel.T @ kernel  # NumPy works out only half of a symmetric product
            sums += training.labels[rows].T @ kernel
        self.weights = np.linalg.solve(system, sums.T).astype(np.float32)

    def scores(self, view: np.ndarray) -> np.ndarray:
        return (self._kernel(view) @ torch.from_numpy(self.weights)).numpy()

    def _directions(self, view: np.ndarray) -> torch.Tensor:
        return torch.nn.functional.normalize(torch.from_numpy(view - self.centre).float())

    def _kernel(self, view: np.ndarray) -> torch.Tensor:
        return (2 * (self._directions(view) @ torch.from_numpy(self.landmarks).T - 1)).exp()
