"""Confidence that means what it says, fitted to held-out rows after any learner."""

import math
from typing import Self

import numpy as np
from torch import Tensor

from lexigraph.parts import Part
from lexigraph.task import Task

TEMPERATURES = (0.02, 50)


class Calibration(Part, kind="confidence/calibration"):
    """A temperature for the logits, and how the held-out rows fared at each confidence."""

    temperature: float
    confidences: np.ndarray  # falling
    right: np.ndarray

    @classmethod
    def fit(cls, task: Task, logits: Tensor, targets: Tensor, tune_decisions: bool) -> Self:
        from scipy.optimize import minimize_scalar

        # As in Platt scaling, a flawless validation set is not taken for certainty.
        doubt = 1 / (len(targets) + 2)
        best = minimize_scalar(
            lambda log: task.smoothed_loss(logits / math.exp(log), targets, doubt).item(),
            bounds=np.log(TEMPERATURES),
            options={"xatol": 1e-3},
        )
        temperature = math.exp(best.x)
        probabilities = task.activate(logits / temperature).numpy()
        if tune_decisions:
            task.tune(probabilities, targets.numpy())
        decisions = task.decide(probabilities)
        right = (task.encode(decisions["predicted"]) == targets.numpy()).reshape(len(targets), -1).all(1)
        order = np.argsort(-decisions["confidence"], kind="stable")
        return cls(temperature=temperature, confidences=decisions["confidence"][order], right=right[order])
