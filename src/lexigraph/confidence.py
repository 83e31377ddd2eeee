"""Confidence that means what it says, fitted to held-out rows after any learner."""

import dataclasses
import math
from typing import Self

import numpy as np
from torch import Tensor

from lexigraph.parts import Part
from lexigraph.platt import Platt
from lexigraph.task import Task

TEMPERATURES = (0.02, 50)


class Calibration(Part, kind="confidence/calibration"):
    """A temperature for the logits, a correction of the top class, and how held-out rows then fared."""

    temperature: float
    confidences: np.ndarray  # falling
    right: np.ndarray
    top: Platt | None = None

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
        calibration = cls(temperature=math.exp(best.x), confidences=np.empty(0), right=np.empty(0))
        tempered = calibration.probabilities(task, logits)
        if tune_decisions:
            task.tune(tempered, targets.numpy())
        predicted = task.encode(task.decide(tempered)["predicted"])
        right = (predicted == targets.numpy()).reshape(len(targets), -1).all(1)
        if task.exclusive:
            top, _, others = _split_off_top(tempered)
            calibration.top = Platt.fit(np.log(top / others), right)
        confidences = task.decide(calibration.probabilities(task, logits))["confidence"]
        order = np.argsort(-confidences, kind="stable")
        return dataclasses.replace(calibration, confidences=confidences[order], right=right[order])

    def probabilities(self, task: Task, logits: Tensor) -> np.ndarray:
        """One temperature suits the long tail of classes or the top one, but seldom both.

        So the top class gets its corrected probability, and the others share the rest as they did.
        """
        probabilities = task.activate(logits / self.temperature).cpu().numpy()
        if self.top:
            top, places, others = _split_off_top(probabilities)
            # The top class stays on top.
            odds = np.maximum(np.exp(self.top(np.log(top / others))), 1.001 * probabilities.max(1) / others)
            probabilities *= (1 / (others * (1 + odds)))[:, None]
            probabilities[places] = odds / (1 + odds)
        return probabilities


def _split_off_top(probabilities: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...], np.ndarray]:
    """Sets each row's largest entry to 0. Returns it, its place, and the sum of the others."""
    places = np.arange(len(probabilities)), probabilities.argmax(1)
    top = probabilities[places]
    probabilities[places] = 0
    return top, places, np.maximum(probabilities.sum(1), 1e-30)
