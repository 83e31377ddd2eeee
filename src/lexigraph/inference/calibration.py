"""Confidence that means what it says, fitted to held-out rows after any learner."""

import math
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.special import expit, logit

from lexigraph.core.platt import Platt
from lexigraph.core.scores import Scores
from lexigraph.core.task import Task
from lexigraph.inference.familiarity import Familiarity
from lexigraph.parts import Part

TEMPERATURES = (0.02, 50)
USUAL_WEIGHTS = (1.0, 1.0)  # of nearness and of the known share, in log-odds


class Calibration(Part, kind="confidence/calibration"):
    """A temperature for the logits, a correction of the answer's confidence, and how held-out rows fared."""

    temperature: float
    confidences: np.ndarray  # falling
    right: np.ndarray
    top: Platt | None = None

    @classmethod
    def fit(
        cls, task: Task, logits: Scores, labels: csr_array, familiarity: Familiarity, tune_decisions: bool
    ) -> Self:
        hits = logits.hits(labels)
        temperature = _temperature(task, logits, hits)
        probabilities = task.activate(logits, temperature)
        if tune_decisions:
            task.tune(probabilities, hits)
        right = (task.chosen(probabilities) == hits).all(1)
        if task.exclusive:
            stated = _split_off_top(probabilities.values.copy(), probabilities.sizes)[0]
        else:
            stated = logit(task.confidences(probabilities))
        top = Platt.fit(stated, right, _signs(familiarity), USUAL_WEIGHTS)
        confidences = _corrected(task, probabilities, top, familiarity)
        order = np.argsort(-confidences, kind="stable")
        return cls(temperature=temperature, confidences=confidences[order], right=right[order], top=top)

    def apply(self, task: Task, logits: Scores, familiarity: Familiarity) -> tuple[Scores, np.ndarray]:
        """The classes' probabilities, and the confidence in each row's answer."""
        probabilities = task.activate(logits, self.temperature)
        return probabilities, _corrected(task, probabilities, self.top, familiarity)


def _temperature(task: Task, logits: Scores, hits: np.ndarray) -> float:
    from scipy.optimize import minimize_scalar

    # As in Platt scaling, flawless held-out rows are not taken for certainty.
    smoothing = 1 / (len(logits) + 2)
    smoothed = hits * (1 - smoothing) + logits.sizes * (smoothing / logits.total)
    values, smoothed, sizes = map(torch.from_numpy, (logits.values, smoothed, logits.sizes))
    best = minimize_scalar(
        lambda log: task.column_losses(values / math.exp(log), smoothed, sizes).mean().item(),
        bounds=np.log(TEMPERATURES),
        options={"xatol": 1e-3},
    )
    return math.exp(best.x)


def _signs(familiarity: Familiarity) -> np.ndarray:
    return np.column_stack([familiarity.nearness, familiarity.known])


def _corrected(task: Task, scores: Scores, top: Platt | None, familiarity: Familiarity) -> np.ndarray:
    """The confidences. One temperature suits the long tail of classes or the top one, but seldom both.

    So the top class gets its corrected probability, and the others share the rest as they did. In place.
    """
    if not top:
        return task.confidences(scores)
    if not task.exclusive:
        return expit(top(logit(task.confidences(scores)), _signs(familiarity)))
    probabilities = scores.values
    log_odds, places, others = _split_off_top(probabilities, scores.sizes)
    odds = np.exp(top(log_odds, _signs(familiarity)))
    odds = np.maximum(odds, 1.001 * probabilities.max(1) / others)  # it stays on top
    probabilities *= (1 / (others * (1 + odds)))[:, None]
    probabilities[places] = odds / (1 + odds)
    return probabilities[places]


def with_top(scores: Scores, wanted: np.ndarray) -> np.ndarray:
    """Probabilities whose largest is `wanted`, or else as near as keeps the classes in their order.

    They move towards certainty, or towards equal chances for all.
    """
    values, even = scores.values, 1 / scores.total
    places = np.arange(len(values)), values.argmax(1)
    top = values[places].astype(np.float64)
    raised = (1 - wanted) / np.maximum(1 - top, 1e-12)
    lowered = np.maximum((wanted - even) / np.maximum(top - even, 1e-12), 0.01)
    kept = np.where(wanted > top, raised, np.minimum(lowered, 1))
    values = values * kept[:, None] + ((1 - kept) * even * (wanted <= top))[:, None]
    values[places] += (1 - kept) * (wanted > top)
    return values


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
