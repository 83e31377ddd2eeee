"""Accepts the predictions that keep a target accuracy, and leaves the rest for review."""

import math
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.errors import UserError
from lexigraph.core.task import Decisions
from lexigraph.corpus import path_levels
from lexigraph.inference.answer import Answer
from lexigraph.inference.calibration import Calibration
from lexigraph.inference.coverage import growth_needed, rows_needed, threshold_for, under_shift
from lexigraph.ops.blocks import in_blocks
from lexigraph.text.copies import BLANK

if TYPE_CHECKING:
    from lexigraph.pipeline import Pipeline

LOWER_TARGETS = (0.95, 0.9, 0.85, 0.8, 0.7, 0.6)
MOST_GROWTH = 4  # times the labels; beyond it, what they teach matters more than what they vouch for


class Review:
    """Where labels are paths, a row that is not accepted falls back to its deepest sure ancestor.

    No held-out row vouches for a class that has only a name, so it is never accepted, nor helps an ancestor.
    """

    def __init__(self, pipeline: "Pipeline", target: float) -> None:
        if not (isinstance(target, float | np.floating) and 0 < target < 1):
            raise UserError(f"The target accuracy is {target!r}. Give a share between 0 and 1, such as 0.95.")
        self.target, self.confidence = target, pipeline.confidence
        self.linked = self._threshold(target, self.confidence.calibration)
        self.unlinked = self._threshold(target, self.confidence.unlinked_calibration)
        # Where held-out rows vouch for no class, an ancestor may take half the risk.
        self._least_mass = max(
            min(self.linked, (1 + under_shift(target, self.confidence.class_shift)) / 2), 0.5
        )
        self._paths = (
            pipeline.task.classes if pipeline.task.exclusive else [],
            len(pipeline.name_only_classes),
            pipeline.columns.path_separator,
        )

    @cached_property
    def _tree(self) -> tuple[np.ndarray, csr_array]:
        return _ancestors(*self._paths)

    @property
    def ancestors(self) -> np.ndarray:
        return self._tree[0]

    def accepted(self, answer: Answer) -> np.ndarray:
        standing = answer.standing
        thresholds = np.where(standing.unlinked, self.unlinked, self.linked)
        if twins := self.confidence.twins:  # other texts' copies vouch for a twin, or else its own many
            vouched = twins.count(standing.keys) >= rows_needed(self.target, np.ones(1))
            vouched |= twins.compared >= rows_needed(self.target, twins.agreement)
            thresholds[vouched & (standing.keys != BLANK)] = self.target
        return (answer.confidence >= thresholds) & ~standing.unfamiliar & ~answer.by_name

    def apply(self, answer: Answer, decisions: Decisions) -> dict[str, Any]:
        """The decisions with `status` and the model's `suggestion`, and `ancestor_confidence` for paths."""
        suggestion, accepted = np.array(decisions["predicted"], object), self.accepted(answer)
        status = np.select([accepted, answer.unfamiliar], ["accepted", "unfamiliar"], "review").astype(object)
        columns = {
            "predicted": np.where(accepted, suggestion, ""),
            "confidence": answer.confidence,
            "status": status,
            "suggestion": suggestion,
        }
        if len(self.ancestors):
            columns["ancestor_confidence"] = np.full(len(answer), np.nan, np.float32)
            for block in in_blocks(np.flatnonzero(status == "review")):
                mass = answer.probabilities[block].sums(self._tree[1])
                sure = mass >= self._least_mass
                found = sure.any(1)
                rows, deepest = block[found], sure[found].argmax(1)
                columns["predicted"][rows], status[rows] = self.ancestors[deepest], "ancestor"
                columns["ancestor_confidence"][rows] = np.minimum(mass[found, deepest], 1)
        return decisions | columns

    def notes(self) -> list[str]:
        """Why rows cannot be accepted, if so, and what would change that."""
        linked, alone = self.confidence.calibration, self.confidence.unlinked_calibration
        if self.confidence.new_rows_unlinked:
            return [self._shortfall("", alone)] if math.isinf(self.unlinked) else []
        if math.isinf(self.linked):
            return [self._shortfall("" if math.isinf(self.unlinked) else " with links", linked)]
        return [self._shortfall(" without links", alone)] if math.isinf(self.unlinked) else []

    def _shortfall(self, which: str, calibration: Calibration) -> str:
        labelled, twins = self.confidence.labelled, self.confidence.twins
        growth = growth_needed(
            under_shift(self.target, self.confidence.class_shift), calibration.confidences, calibration.right
        )
        labels = len(twins.distinct) if twins else 0
        if not labelled:
            mend = "Label more rows"
        elif growth <= MOST_GROWTH:
            mend = f"About {_rounded_up((growth - 1) * labels):,} more labels would do"
        else:
            mend = f"It would take at least {_rounded_up(labels):,} more labels"
        lower = [
            t for t in LOWER_TARGETS if t < self.target and math.isfinite(self._threshold(t, calibration))
        ]
        return (
            f"Too few of the {len(calibration.right):,} held-out rows are sure and right to promise "
            f"{100 * self.target:g}% for any row{which}. {mend}"
            + (f"; a target of {lower[0]:g} can be kept now." if lower else ".")
        )

    def _threshold(self, target: float, calibration: Calibration) -> float:
        asked = under_shift(target, self.confidence.class_shift)
        return threshold_for(asked, calibration.confidences, calibration.right)


def _rounded_up(count: float) -> int:
    step = 10 ** max(int(math.log10(max(count, 1))) - 1, 1)
    return max(math.ceil(count / step), 1) * step


def _ancestors(classes: list[str], name_only: int, separator: str | None) -> tuple[np.ndarray, csr_array]:
    """Names, deepest first, and classes × ancestors. A root that every class shares says nothing."""
    below: dict[str, list[int]] = defaultdict(list)
    labelled = classes[: len(classes) - name_only]
    for number, name in enumerate(labelled):
        steps = path_levels(name, separator)
        for depth in range(1, len(steps) + 1):
            below[(separator or "").join(steps[:depth]).strip()].append(number)
    names = [name for name, members in below.items() if 1 < len(members) < len(labelled)]
    names.sort(key=lambda name: -len(path_levels(name, separator)))
    classes_below, sizes = (
        [number for name in names for number in below[name]],
        [len(below[name]) for name in names],
    )
    places = np.array(classes_below, int), np.repeat(np.arange(len(names)), sizes)
    members = csr_array((np.ones(len(classes_below), np.float32), places), (len(classes), len(names)))
    return np.array(names, object), members
