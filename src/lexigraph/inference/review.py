"""Accepts the predictions that meet a target accuracy, and leaves the rest for review."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.task import Decisions
from lexigraph.corpus import path_levels
from lexigraph.inference.coverage import threshold_for
from lexigraph.ops.blocks import in_blocks
from lexigraph.pipeline import Answer, Pipeline


class Review:
    """Where labels are paths, a row that is not accepted falls back to its deepest sure ancestor."""

    def __init__(self, pipeline: Pipeline, target: float) -> None:
        self.target = target
        self.linked, self.unlinked = (
            threshold_for(target, calibration.confidences, calibration.right)
            for calibration in (pipeline.calibration, pipeline.unlinked_calibration)
        )
        classes = pipeline.task.classes if pipeline.task.exclusive else []
        self.ancestors, self.members = _ancestors(classes, pipeline.columns.path_separator)

    def apply(self, answer: Answer, decisions: Decisions) -> dict[str, Any]:
        """The decisions with `status` (accepted, ancestor or review) and the model's `suggestion`."""
        suggestion, confidence = np.array(decisions["predicted"], object), decisions["confidence"].copy()
        accepted = confidence >= np.where(answer.unlinked, self.unlinked, self.linked)
        predicted, status = np.where(accepted, suggestion, ""), np.where(accepted, "accepted", "review")
        for block in in_blocks(np.flatnonzero(~accepted)) if len(self.ancestors) else ():
            mass = answer.probabilities[block].sums(self.members)
            sure = mass >= max(self.target, 0.5)
            found = sure.any(1)
            rows, deepest = block[found], sure[found].argmax(1)
            predicted[rows], status[rows] = self.ancestors[deepest], "ancestor"
            confidence[rows] = np.minimum(mass[found, deepest], 1)
        return decisions | {
            "predicted": predicted,
            "confidence": confidence,
            "status": status,
            "suggestion": suggestion,
        }


def _ancestors(classes: list[str], separator: str | None) -> tuple[np.ndarray, csr_array]:
    """Names, deepest first, and classes × ancestors. A root that every class shares says nothing."""
    below: dict[str, list[int]] = defaultdict(list)
    for number, name in enumerate(classes):
        steps = path_levels(name, separator)
        for depth in range(1, len(steps) + 1):
            below[(separator or "").join(steps[:depth]).strip()].append(number)
    names = [name for name, members in below.items() if 1 < len(members) < len(classes)]
    names.sort(key=lambda name: -len(path_levels(name, separator)))
    classes_below, sizes = (
        [number for name in names for number in below[name]],
        [len(below[name]) for name in names],
    )
    places = np.array(classes_below, int), np.repeat(np.arange(len(names)), sizes)
    members = csr_array((np.ones(len(classes_below), np.float32), places), (len(classes), len(names)))
    return np.array(names, object), members
