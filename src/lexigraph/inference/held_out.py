"""Fits a pipeline's confidence to the rows that its learner scored without their labels."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lexigraph.core.runtime import Supervision
from lexigraph.core.scores import Scores, first_labels
from lexigraph.inference.answer import Standing
from lexigraph.inference.calibration import Calibration
from lexigraph.inference.confidence import Confidence
from lexigraph.inference.drift import class_shift
from lexigraph.inference.familiarity import Familiarity, LabelledRows
from lexigraph.inference.twins import Twins, cell_keys
from lexigraph.noise.base import Noise
from lexigraph.stages import Documents, Inputs
from lexigraph.text.copies import BLANK, distinct_rows, leaders, without_placeholders
from lexigraph.training.learner import NO_FOLD

if TYPE_CHECKING:
    from lexigraph.pipeline import Pipeline

CALIBRATION_ROWS, SHIFT_ROWS = 20_000, 2000
MADE_UP_FOLDS = 4
FEWEST_LINKED = 30  # held-out rows; with fewer, the rows without links help to calibrate those with


@dataclass(frozen=True)
class FittedRows:
    """What is known of the fitted corpus's rows. It is not saved."""

    documents: Documents
    learned: np.ndarray  # the rows whose labels the model has learned from
    folds: np.ndarray  # each row's; the model that scores a row in a fold has not seen that fold's labels
    keys: np.ndarray  # each row's copy key
    labelled: LabelledRows
    familiarity: Familiarity

    @classmethod
    def of(
        cls,
        documents: Documents,
        supervision: Supervision,
        learned: np.ndarray,
        folds: np.ndarray | None,
        words_dropped: bool,
    ) -> "FittedRows":
        """Without `folds`, some are made up, so that no training row is its own nearest."""
        labels = supervision.labels[learned]
        keys = without_placeholders(documents.keys, learned, first_labels(supervision.labels, learned))
        if folds is None:
            folds = np.full(len(keys), NO_FOLD)
            folds[supervision.val], folds[learned] = 0, 1 + leaders(keys[learned], None) % MADE_UP_FOLDS
        labelled = LabelledRows.of(documents, learned, supervision.task.cells(labels), words_dropped)
        familiarity = labelled.fold_familiarity(documents, folds, folds[learned])
        return cls(documents, learned, folds, keys, labelled, familiarity)

    def without_twins(self, rows: np.ndarray) -> np.ndarray:
        """Those that are no copies of a row that was learned from, or all of them if there are none."""
        new = rows[~np.isin(self.keys[rows], self.keys[self.learned]) | (self.keys[rows] == BLANK)]
        return new if len(new) else rows

    def distinct(self, rows: np.ndarray, most: int) -> np.ndarray:
        """Up to `most` of them, without copies, which would tell nothing new."""
        rows = rows[distinct_rows(self.keys[rows])]
        return rows[:: max(-(-len(rows) // most), 1)].copy()

    def standing(self, confidence: Confidence, inputs: Inputs, unlinked: np.ndarray) -> Standing:
        documents, familiarity, keys = inputs.documents, self.familiarity, self.keys
        if documents is not self.documents:  # they have been noised
            familiarity = self.labelled.fold_familiarity(documents, self.folds, self.folds[self.learned])
            keys = documents.keys
        # A row in a fold is held out with its copies.
        return confidence.standing(
            documents, unlinked, familiarity, np.where(self.folds == NO_FOLD, keys, BLANK)
        )


def fit_confidence(
    pipeline: "Pipeline", inputs: Inputs, supervision: Supervision, noise: Noise | None
) -> tuple[Confidence, FittedRows]:
    learner, task, corpus = pipeline.learner, pipeline.task, inputs.documents.corpus
    cross_validated = (folds := learner.fold_numbers()) is not None
    labelled = np.union1d(supervision.train, supervision.val)
    fitted = FittedRows.of(
        inputs.documents,
        supervision,
        labelled if cross_validated else supervision.train,
        folds,
        pipeline.text.drops_words,
    )
    held_out = labelled if cross_validated else fitted.without_twins(supervision.val)
    nearness = fitted.familiarity.nearness[
        fitted.distinct(np.union1d(fitted.learned, held_out), CALIBRATION_ROWS)
    ]
    fitted.labelled.held_out_nearness = np.sort(nearness)
    rows = fitted.distinct(held_out, CALIBRATION_ROWS)
    labels, familiarity = supervision.labels[rows], fitted.familiarity[rows]

    linked = ~learner.unlinked_rows(inputs)[rows]
    linked |= linked.sum() < FEWEST_LINKED
    logits = Scores.joined(learner.logits(inputs, rows[linked]))
    calibration = Calibration.fit(task, logits, labels[linked], familiarity[linked], True)
    confidence = Confidence.of_calibrations(calibration, calibration)
    others = fitted.distinct(np.setdiff1d(np.arange(len(inputs)), labelled), SHIFT_ROWS)
    if len(others := others[~learner.unlinked_rows(inputs)[others] | linked.all()]):
        predicted = np.concatenate([block.ranked(1)[0][:, 0] for block in learner.logits(inputs, others)])
        confidence.class_shift = class_shift(logits.ranked(1)[0][:, 0], predicted)
    alone: Iterator[Scores] | None
    if pipeline.graph and not cross_validated and not pipeline.graph.usable_pairs(corpus):
        # A new text joins such a graph otherwise than its nodes did.
        as_new = dataclasses.replace(corpus.take(rows), links={}, interactions=None)
        alone, confidence.new_rows_unlinked = learner.new_logits(pipeline.new_inputs(as_new, noise)), True
    else:
        alone = learner.unlinked_logits(inputs, rows)
        confidence.uses_links = alone is not None
    if alone:
        confidence.unlinked_calibration = Calibration.fit(
            task, Scores.joined(alone), labels, familiarity, False
        )
    # Folds that keep copies together cannot teach a learner to trust them.
    _remember(confidence, fitted, supervision, voting=cross_validated)
    return confidence, fitted


def refit_confidence(confidence: Confidence, inputs: Inputs, supervision: Supervision) -> FittedRows:
    """The calibration stays. The labelled rows are now all of them."""
    assert confidence.labelled is not None
    assert confidence.twins is not None
    folds, dropped = np.full(len(inputs), NO_FOLD), confidence.labelled.words_dropped
    fitted = FittedRows.of(inputs.documents, supervision, supervision.train, folds, dropped)
    fitted.labelled.held_out_nearness = confidence.labelled.held_out_nearness
    _remember(confidence, fitted, supervision, voting=confidence.twins.shares is not None)
    return fitted


def _remember(confidence: Confidence, fitted: FittedRows, supervision: Supervision, voting: bool) -> None:
    right, rows = confidence.calibration.right, fitted.learned
    accuracy = float((right.sum() + 1) / (len(right) + 2))
    confidence.labelled = fitted.labelled
    confidence.twins = Twins.of(
        supervision.task,
        fitted.keys[rows],
        cell_keys(fitted.documents)[rows],
        supervision.labels[rows],
        accuracy,
        voting,
    )
