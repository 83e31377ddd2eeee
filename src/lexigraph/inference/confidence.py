"""From a learner's logits to answers whose confidence knows what the model has seen."""

from typing import Self

import numpy as np

from lexigraph.core.scores import Scores
from lexigraph.core.task import Task
from lexigraph.inference.answer import Answer, Standing
from lexigraph.inference.calibration import Calibration, with_top
from lexigraph.inference.familiarity import Familiarity, LabelledRows
from lexigraph.inference.twins import Twins, cell_keys
from lexigraph.parts import Part, fitted
from lexigraph.stages import Documents
from lexigraph.text.copies import BLANK


class Confidence(Part, kind="confidence/standard"):
    calibration: Calibration = fitted()
    unlinked_calibration: Calibration = fitted()
    uses_links: bool = fitted(default_factory=bool)  # so that a row with links has evidence beyond its text
    new_rows_unlinked: bool = fitted(default_factory=bool)  # the graph is made of the texts themselves
    class_shift: float = fitted(default_factory=float)  # from the held-out rows to the unlabelled ones
    # Formats 1 to 3 have neither.
    labelled: LabelledRows | None = fitted(default_factory=lambda: None)
    twins: Twins | None = fitted(default_factory=lambda: None)

    @classmethod
    def of_calibrations(cls, linked: Calibration, unlinked: Calibration) -> Self:
        confidence = cls()
        confidence.calibration, confidence.unlinked_calibration = linked, unlinked
        return confidence

    def standing(
        self,
        documents: Documents,
        unlinked: np.ndarray,
        familiarity: Familiarity | None = None,
        keys: np.ndarray | None = None,
    ) -> Standing:
        """The rows' familiarity and copy keys are worked out as for new rows, unless they are given."""
        linked = ~unlinked & self.uses_links
        beyond_text = np.any([linked, *(np.diff(block.indptr) for block in documents.columns.values())], 0)
        has_words = np.diff(documents.tokens.starts) > 0
        unlinked = unlinked | (documents.new and self.new_rows_unlinked)
        if not (self.labelled and self.twins):
            blank, keys = Familiarity.blank(len(unlinked)), np.full(len(unlinked), BLANK, np.uint64)
            return Standing(blank, unlinked, ~has_words & ~beyond_text, np.ones(len(keys)), keys)
        familiarity = familiarity or self.labelled.familiarity(documents)
        keys = documents.keys if keys is None else keys
        keys = np.where(self.twins.found(keys, cell_keys(documents)), keys, BLANK)
        evidence = np.where(beyond_text | (familiarity.known > 0) | (keys != BLANK), 1, has_words / 2)
        far = self.labelled.far(familiarity) & has_words & ~linked & (keys == BLANK)
        return Standing(familiarity, unlinked, far | (evidence < 1), evidence, keys)

    def answer(self, task: Task, logits: Scores, standing: Standing) -> Answer:
        unlinked = standing.unlinked
        first = self.unlinked_calibration if unlinked.all() else self.calibration
        probabilities, confidence = first.apply(task, logits, standing.familiarity)
        if unlinked.any() and not unlinked.all():
            alone, confidence[unlinked] = self.unlinked_calibration.apply(
                task, logits[unlinked], standing.familiarity[unlinked]
            )
            probabilities.values[unlinked] = alone.values
        if self.twins and len(rows := np.flatnonzero(standing.keys != BLANK)):
            voted = self.twins.vote(probabilities[rows], standing.keys[rows])
            probabilities.values[rows] = voted.values
            if not voted.complete:
                probabilities.classes[rows] = voted.classes
            wanted = self.twins.confidences(task, voted, standing.keys[rows], confidence[rows])
            _set(task, probabilities, confidence, rows, wanted)
        if self.twins and len(rows := np.flatnonzero(standing.evidence < 1)):
            # Without evidence, an answer is right as often as its class is common.
            evidence, rates = standing.evidence[rows], self.twins.base_rates(task, probabilities[rows])
            _set(
                task,
                probabilities,
                confidence,
                rows,
                np.minimum(confidence[rows], evidence + (1 - evidence) * rates),
            )
        return Answer(probabilities, confidence.astype(np.float32), standing, np.zeros(len(logits), bool))


def _set(
    task: Task, probabilities: Scores, confidence: np.ndarray, rows: np.ndarray, wanted: np.ndarray
) -> None:
    if task.exclusive:
        probabilities.values[rows] = with_top(probabilities[rows], wanted)
    confidence[rows] = task.confidences(probabilities[rows]) if task.exclusive else wanted
