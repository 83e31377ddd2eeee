"""Confidence that means what it says, fitted to held-out rows after any learner."""

import math
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array

from lexigraph.core.platt import Platt
from lexigraph.core.scores import Scores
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
    def fit(cls, task: Task, logits: Scores, labels: csr_array, tune_decisions: bool) -> Self:
        from scipy.optimize import minimize_scalar

        # As in Platt scaling, a flawless validation set is not taken for certainty.
        hits, smoothing = logits.hits(labels), 1 / (len(logits) + 2)
        smoothed = hits * (1 - smoothing) + logits.sizes * (smoothing / logits.total)
        values, smoothed, sizes = map(torch.from_numpy, (logits.values, smoothed, logits.sizes))
        best = minimize_scalar(
            lambda log: task.column_losses(values / math.exp(log), smoothed, sizes).mean().item(),
            bounds=np.log(TEMPERATURES),
            options={"xatol": 1e-3},
        )
        temperature = math.exp(best.x)
        probabilities = task.activate(logits, temperature)
        if tune_decisions:
            task.tune(probabilities, hits)
        right = (task.chosen(probabilities) == hits).all(1)
        top = None
        if task.exclusive:
            top = Platt.fit(_split_off_top(probabilities.values.copy(), probabilities.sizes)[0], right)
        confidences = task.decide(_corrected(probabilities, top))["confidence"]
        order = np.argsort(-confidences, kind="stable")
        return cls(temperature=temperature, confidences=confidences[order], right=right[order], top=top)

    def probabilities(self, task: Task, logits: Scores) -> Scores:
        return _corrected(task.activate(logits, self.temperature), self.top)


def _corrected(scores: Scores, top: Platt | None) -> Scores:
    """One temperature suits the long tail of classes or the top one, but seldom both.

    So the top class gets its corrected probability, and the others share the rest as they did. In place.
    """
    if top:
        probabilities = scores.values
        log_odds, places, others = _split_off_top(probabilities, scores.sizes)
        odds = np.maximum(np.exp(top(log_odds)), 1.001 * probabilities.max(1) / others)  # it stays on top
        probabilities *= (1 / (others * (1 + odds)))[:, None]
        probabilities[places] = odds / (1 + odds)
    return scores


def _split_off_top(
    probabilities: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, tuple[np.ndarray, ...], np.ndarray]:
    """Sets each row's largest entry to 0. Returns its log-odds, its place, and the sum of the others."""
    places = np.arange(len(probabilities)), probabilities.argmax(1)
    largest = probabilities[places]
    probabilities[largest == 1] += 1e-30  # the others may all have rounded to 0
    probabilities[places] = 0
    others = np.maximum(probabilities.sum(1) + probabilities[:, -1] * (sizes[-1] - 1), 1e-30)
    return np.log(largest / others), places, others
