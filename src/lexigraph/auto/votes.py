"""The sources that count neighbours' labels. X weighs each row's neighbours, and Y holds the shown labels."""

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack, vstack

from lexigraph.auto.shortlist import Shortlist
from lexigraph.auto.sources import Linear
from lexigraph.auto.training_set import TrainingSet
from lexigraph.ops.products import top_product
from lexigraph.parts import Count

BELIEFS_PER_ROW = 8


class Votes(Linear, kind="auto/votes"):
    """√(X Y)."""

    def reads(self, view: str) -> bool:
        return view in ("shares", "likeness")

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        self.class_weights = training.labels.by_class

    def scores(self, view: csr_array, shortlist: Shortlist) -> np.ndarray:
        return np.sqrt(super().scores(view, shortlist))


class Spread(Votes, kind="auto/spread"):
    """√(X B), after steps of B ← 0.2 B₀ + 0.8 X B from the beliefs B₀, as in Correct & Smooth."""

    steps: Count = 2

    def fit(self, view: csr_array, training: TrainingSet) -> None:
        own = eye_array(view.shape[0], dtype=np.float32, format="csr")
        step, beliefs = hstack([0.2 * own, 0.8 * view], format="csr"), training.beliefs
        for _ in range(self.steps):
            beliefs = top_product(step, vstack([training.beliefs, beliefs], format="csr"), BELIEFS_PER_ROW)
        self.class_weights = csr_array(beliefs.T)
