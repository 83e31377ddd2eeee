"""Confidence that means what it says, fitted to held-out rows after any learner."""

import math
from typing import Self

import numpy as np
from torch import Tensor

from lexigraph.core.platt import Platt
from lexigraph.core.task import Task
from lexigraph.parts import Part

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
        smoothing = 1 / (len(targets) + 2)
        best = minimize_scalar(
            lambda log: task.smoothed_loss(logits / math.exp(log), targets, smoothing).item(),
            bounds=np.log(TEMPERATURES),
            options={"xatol": 1e-3},
        )
        temperature = math.exp(best.x)
        probabilities = task.activate(logits / temperature).numpy()
        if tune_decisions:
            task.tune(probabilities, targets.numpy())
        predicted = task.encode(task.decide(probabilities)["predicted"])
        right = (predicted == targets.numpy()).reshape(len(targets), -1).all(1)
        top = Platt.fit(_split_off_top(probabilities.copy())[0], right) if task.exclusive else None
        confidences = task.decide(_corrected(probabilities, top))["confidence"]
        order = np.argsort(-confidences, kind="stable")
        return cls(temperature=temperature, confidences=confidences[order], right=right[order], top=top)

    def probabilities(self, task: Task, logits: Tensor) -> np.ndarray:
        return _corrected(task.activate(logits / self.temperature).cpu().numpy(), self.top)


def _corrected(probabilities: np.ndarray, top: Platt | None) -> np.ndarray:
    """One temperature suits the long tail of classes or the top one, but seldom both.

    So the top class gets its corrected probability, and the others share the rest as they did. In place.
    """
    if top:
        log_odds, places, others = _split_off_top(probabilities)
        odds = np.maximum(np.exp(top(log_odds)), 1.001 * probabilities.max(1) / others)  # it stays on top
        probabilities *= (1 / (others * (1 + odds)))[:, None]
        probabilities[places] = odds / (1 + odds)
    return probabilities


def _split_off_top(probabilities: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...], np.ndarray]:
    """Sets each row's largest entry to 0. Returns its log-odds, its place, and the sum of the others."""
    places = np.arange(len(probabilities)), probabilities.argmax(1)
    largest = probabilities[places]
    probabilities[largest == 1] += 1e-30  # the others may all have rounded to 0
    probabilities[places] = 0
    others = np.maximum(probabilities.sum(1), 1e-30)
    return np.log(largest / others), places, others
