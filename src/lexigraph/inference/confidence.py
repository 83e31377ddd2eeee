"""From a learner's logits to answers whose confidence knows what the model has seen."""

from typing import Self

import numpy as np

from lexigraph.core.scores import Scores
from lexigraph.core.task import Task
from lexigraph.inference.answer import Answer, Standing
from lexigraph.inference.calibration import Calibration, with_top
from lexigraph.inference.familiarity import Familiarity, LabelledRows
from lexigraph.inference.twins import Twins
from lexigraph.parts import Part, fitted
from lexigraph.stages import Documents
from lexigraph.text.copies import BLANK, copy_keys


class Confidence(Part, kind="confidence/standard"):
    calibration: Calibration = fitted()
    unlinked_calibration: Calibration = fitted()
    uses_links: bool = fitted(default_factory=bool)  # so that a row with links has evidence beyond its text
    new_rows_unlinked: bool = fitted(default_factory=bool)  # the graph is made of the texts themselves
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
        familiarity = familiarity or self.labelled.familiarity(documents.tokens)
        keys = copy_keys(documents.corpus.texts) if keys is None else keys
        keys = np.where(self.twins.count(keys), keys, BLANK)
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
        rows = np.flatnonzero((standing.keys != BLANK) | (standing.evidence < 1))
        if self.twins and len(rows):
            few, own, keys = probabilities[rows], confidence[rows], standing.keys[rows]
            # Without evidence, an answer is right as often as its class is common.
            evidence, twinned = standing.evidence[rows], keys != BLANK
            wanted = np.minimum(own, evidence + (1 - evidence) * self.twins.base_rates(task, few))
            if twinned.any():
                wanted[twinned] = self.twins.confidences(task, few[twinned], keys[twinned], own[twinned])
            if task.exclusive:
                probabilities.values[rows] = with_top(few, wanted)
                wanted = probabilities.values[rows].max(1)
            confidence[rows] = wanted
        return Answer(probabilities, confidence.astype(np.float32), standing)
