"""The source for dense features, such as an encoder's."""

from functools import partial

import numpy as np
import torch

from lexigraph.auto.shortlist import Shortlist
from lexigraph.auto.sources import Source
from lexigraph.auto.training_set import Problem, TrainingSet
from lexigraph.ops.blocks import in_blocks
from lexigraph.parts import Count, Positive, fitted


class Kernel(Source, kind="auto/kernel"):
    """Ridge regression with the kernel exp(2 (cosine - 1)), spanned by some of the labelled rows."""

    most_landmarks: Count = 1536
    penalty: Positive = 0.1

    centre: np.ndarray = fitted()
    landmarks: np.ndarray = fitted()
    weights: np.ndarray = fitted()  # landmarks × classes

    def reads(self, view: str) -> bool:
        return view == "dense"

    def fit(self, view: np.ndarray, training: TrainingSet) -> None:
        """The system is made once for all labelled rows, and each fold takes its hidden rows out again."""
        problem, labels = training.problem, training.labels
        self.centre, self.landmarks, whole = problem.once(
            self.name, partial(self._whole_system, view, problem)
        )
        system = whole - self._gram(view, np.flatnonzero(problem.labelled & ~labels.shown))
        sums = np.zeros((len(labels.sizes), len(self.landmarks)))
        for rows in in_blocks(np.flatnonzero(labels.shown)):
            present = np.unique((block := labels.matrix[rows]).indices)
            sums[present] += block[:, present].T @ self._kernel(view[rows]).double().numpy()
        factor = torch.linalg.cholesky(torch.from_numpy(system))
        self.weights = torch.cholesky_solve(torch.from_numpy(sums.T), factor).float().contiguous().numpy()

    def _whole_system(self, view: np.ndarray, problem: Problem) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = np.flatnonzero(problem.labelled)
        chosen = np.random.default_rng(problem.seed).permutation(rows)[: self.most_landmarks]
        self.centre = view.mean(0, dtype=np.float64).astype(np.float32)
        self.landmarks = self._directions(view[chosen]).numpy()
        # The added identity keeps equal landmarks from making the system singular.
        ridge = self.penalty * self._kernel(view[chosen]).double().numpy() + 1e-3 * np.eye(len(chosen))
        return self.centre, self.landmarks, ridge + self._gram(view, rows)

    def _gram(self, view: np.ndarray, rows: np.ndarray) -> np.ndarray:
        gram = np.zeros((len(self.landmarks),) * 2)
        for block in in_blocks(rows):
            kernel = self._kernel(view[block]).double().numpy()
            gram += kernel.T @ kernel  # NumPy works out only half of a symmetric product
        return gram

    def scores(self, view: np.ndarray, shortlist: Shortlist) -> np.ndarray:
        scores = np.empty(shortlist.classes.shape, np.float32)
        for rows in in_blocks(np.arange(len(view)), 512):
            listed, places = np.unique(shortlist.classes[rows], return_inverse=True)
            block = self._kernel(view[rows]) @ torch.from_numpy(self.weights[:, listed])
            scores[rows] = np.take_along_axis(block.numpy(), places, 1)
        return scores

    def _directions(self, view: np.ndarray) -> torch.Tensor:
        return torch.nn.functional.normalize(torch.from_numpy(view - self.centre).float())

    def _kernel(self, view: np.ndarray) -> torch.Tensor:
        return (2 * self._directions(view) @ torch.from_numpy(self.landmarks).T).sub_(2).exp_()
