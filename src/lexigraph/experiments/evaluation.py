"""Split, fit, score, refit. Test labels leave before the fit and return for the score."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lexigraph.columns.screening import screened
from lexigraph.core.console import log
from lexigraph.core.metrics import matches
from lexigraph.core.part_files import SUSPECTS
from lexigraph.core.runtime import Runtime
from lexigraph.corpus import Corpus
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.settings import Settings
from lexigraph.experiments.scoring import (
    TARGETS,
    expected_accuracy,
    scores_with_intervals,
    target_scores,
    twin_scores,
)
from lexigraph.experiments.splits import UNLABELLED, Split, split_corpus
from lexigraph.inference.answer import Answer
from lexigraph.inference.drift import Drift
from lexigraph.inference.review import Review
from lexigraph.inference.suspects import chances_wrong
from lexigraph.noise.base import Noise
from lexigraph.pipeline import Pipeline
from lexigraph.stages import Inputs, Results
from lexigraph.tables.writing import write_table
from lexigraph.text.copies import copy_keys, leaders


@dataclass(frozen=True)
class Predictions:
    """One entry for each row of the corpus."""

    predicted: np.ndarray
    confidence: np.ndarray
    scores: dict[str, np.ndarray]  # the metrics that are means over rows, such as the loss
    accepted: np.ndarray  # rows × TARGETS

    @classmethod
    def blank(cls, rows: int) -> "Predictions":
        zeros = partial(np.zeros, rows, np.float32)
        return cls(
            np.full(rows, "", object),
            zeros(),
            defaultdict(zeros),
            np.zeros((rows, len(TARGETS)), bool),
        )


def evaluate(
    settings: Settings,
    corpus: Corpus,
    pipeline: Pipeline | None = None,
    runtime: Runtime | None = None,
    on_split: Callable[[Split], None] = lambda split: None,
) -> "Evaluation":
    """What every caller means by a run. The pipeline and runtime are the settings' own, unless given."""
    pipeline, runtime = pipeline or wiring.pipeline(settings), runtime or wiring.runtime(settings)
    with runtime.timed("dataset"):
        split = split_corpus(corpus, settings.split.shares, settings.seed)
    on_split(split)
    with runtime.timed("dataset"):
        corpus = with_sound_columns(corpus, split, pipeline, settings.seed)
    evaluation = Evaluation(
        pipeline, corpus, split, runtime, wiring.noise(settings), settings.inductive, settings.score_test
    )
    evaluation.fit()
    with runtime.timed("score"):
        evaluation.measure()
    if settings.refit:
        with runtime.timed("refit"):
            evaluation.refit()
    return evaluation


def with_sound_columns(corpus: Corpus, split: Split, pipeline: Pipeline, seed: int) -> Corpus:
    """Without what would flatter the score, in the test rows and in a refit too."""
    corpus, notes = screened(
        corpus, split.rows("train", "val"), split.rows(UNLABELLED), pipeline.columns, seed
    )
    for note in notes:
        log.warning("  %s", note)
    return corpus


@dataclass
class Evaluation:
    pipeline: Pipeline
    corpus: Corpus
    split: Split
    runtime: Runtime
    noise: Noise | None
    inductive: bool
    score_test: bool

    def __post_init__(self) -> None:
        self.labels = np.array(self.corpus.labels, object)
        self.absent = self.split.rows("test") if self.inductive else np.empty(0, int)
        self.present = np.setdiff1d(np.arange(len(self.corpus)), self.absent)
        self.training_noise = (
            self.noise.at(self.noise.level) if self.noise and self.noise.when == "always" else None
        )

    def fit(self) -> Inputs:
        hidden = np.where(self.split.names == "test", "", self.labels).tolist()
        corpus = dataclasses.replace(self.corpus, labels=hidden)
        corpus = corpus.take(self.present) if self.inductive else corpus
        split = Split(self.split.names[self.present])
        self.inputs = self.pipeline.fit(
            corpus, split.rows("train"), split.rows("val"), self.runtime, self.training_noise
        )
        self._final_inputs, self.cross_validated = (
            self.inputs,
            self.pipeline.learner.fold_numbers() is not None,
        )
        self.keys = np.zeros(len(self.corpus), np.uint64)
        self.keys[self.present] = self.pipeline.fitted_rows.keys
        self.keys[self.absent] = copy_keys(self.corpus.take(self.absent).texts)
        return self.inputs

    def measure(self) -> None:
        """Fills in `predictions`, `metrics` and, with noise, the scores at each of its levels."""
        self.predictions = self.predict()
        scores = self.score(self.predictions)
        self.metrics = scores | self._twins() | self._targets() | self._unlabelled(self.present)
        self.noise_scores: list[dict[str, float]] = []
        if self.noise:
            first, *others = self.noise.levels
            self.noise_scores = [{"level": first, **scores}]
            self.noise_scores += [{"level": level, **self.score(self.predict(level))} for level in others]
            facts = self.noise.facts(self.inputs.features)
            self.metrics |= {f"noise/{name}": value for name, value in facts.items()}

    def predict(self, level: float | None = None) -> Predictions:
        """For every row, under the noise at `level`, or at its first level."""
        noise = self.noise and self.noise.at(self.noise.level if level is None else level)
        inputs = (
            self.pipeline.noised(self.inputs, noise) if noise and not self.training_noise else self.inputs
        )
        predictions = Predictions.blank(len(self.corpus))
        self._fill(predictions, self.present, self.pipeline.answers(inputs, np.arange(len(inputs))))
        self._fill(predictions, self.absent, self.pipeline.new_answers(self.corpus.take(self.absent), noise))
        return predictions

    def score(self, predictions: Predictions) -> dict[str, float]:
        metrics: dict[str, float] = {}
        for name in ("val", "test") if self.score_test else ("val",):
            if len(rows := self.split.rows(name)):
                scores = scores_with_intervals(
                    self.pipeline.task,
                    self.labels[rows].tolist(),
                    predictions.predicted[rows].tolist(),
                    {metric: each[rows] for metric, each in predictions.scores.items()},
                    self._leaders(rows),
                    self.corpus.path_separator,
                )
                metrics |= {f"{name}/{metric}": value for metric, value in scores.items()}
        return metrics

    def refit(self) -> None:
        """Trains again on every label. Unlabelled rows get the new model's predictions."""
        labelled, unlabelled = self.split.rows("train", "val", "test"), self.split.rows(UNLABELLED)
        runtime = dataclasses.replace(self.runtime.unreported(), seconds={})
        self._final_inputs = self.pipeline.refit(self.corpus, labelled, runtime, self.training_noise)
        if len(unlabelled):
            self._fill(self.predictions, unlabelled, self.pipeline.answers(self._final_inputs, unlabelled))
            self.metrics |= self._unlabelled(np.arange(len(self.corpus)))

    def answer(self, rows: np.ndarray) -> Answer:
        """The final model's. Without a refit, a learner with folds answers labelled rows out of fold."""
        if len(self._final_inputs) < len(self.corpus):
            return Answer.joined(self.pipeline.new_answers(self.corpus.take(rows)))
        return Answer.joined(self.pipeline.answers(self._final_inputs, rows))

    def suspects(self) -> dict[str, np.ndarray]:
        """The labelled rows that were scored without their labels, those likeliest to be wrong first."""
        rows = self._shown() if self.cross_validated else np.empty(0, int)
        labels, predictions = self.labels[rows], self.predictions
        counts = Counter(labels.tolist())
        shares = np.array([counts[label] for label in labels.tolist()]) / max(len(rows), 1)
        chances = chances_wrong(
            predictions.confidence[rows], self._right(rows), predictions.scores["loss"][rows], shares
        )
        chances[np.isin(predictions.predicted[rows], self.pipeline.name_only_classes)] = 0  # a mere guess
        order = np.argsort(-chances, kind="stable")
        columns = {name: column[rows] for name, column in self.table().items() if name != "split"}
        columns |= {"chance_wrong": chances, "suspect": chances >= 0.5, "row": rows}
        return {name: column[order] for name, column in columns.items()}

    def table(self) -> dict[str, Any]:
        """The columns of predictions.csv."""
        return {
            "id": np.array(self.corpus.ids, object),
            "split": self.split.names,
            "label": self.labels,
            "predicted": self.predictions.predicted,
            "confidence": self.predictions.confidence,
        }

    def write_outputs(self, folder: Path) -> None:
        """The files that only some pipelines have."""
        self.pipeline.write_outputs(folder, self.results())
        if self.cross_validated:
            write_table(
                folder / SUSPECTS, {name: each for name, each in self.suspects().items() if name != "row"}
            )

    def results(self) -> Results:
        shown = self._shown()
        return Results(
            self.inputs.documents,
            self.pipeline.task,
            np.where(self.split.names == "train", self.labels, "")[self.present].tolist(),
            {name: column[shown] for name, column in self.table().items()},
        )

    def _shown(self) -> np.ndarray:
        return self.split.rows("train", "val", *["test"] * self.score_test)

    def _right(self, rows: np.ndarray) -> np.ndarray:
        pair = self.labels[rows].tolist(), self.predictions.predicted[rows].tolist()
        return matches(*pair, self.pipeline.task.label_separator)

    def _leaders(self, rows: np.ndarray) -> np.ndarray:
        groups = self.corpus.groups
        return leaders(self.keys[rows], groups and [groups[row] for row in rows.tolist()])

    def _twins(self) -> dict[str, float]:
        """A learner with folds holds a validation row out with its copies."""
        learned = self.keys[self.present[self.pipeline.fitted_rows.learned]]
        metrics: dict[str, float] = {}
        for name in ["val"] * (not self.cross_validated) + ["test"] * self.score_test:
            if len(rows := self.split.rows(name)):
                scores = twin_scores(self._right(rows), self.keys[rows], learned)
                metrics |= {f"{name}/{score}": value for score, value in scores.items()}
        return metrics

    def _targets(self) -> dict[str, float]:
        """What each target accuracy accepts of the test rows. Validation rows have helped to set it."""
        if not (self.score_test and len(rows := self.split.rows("test"))):
            return {}
        right, units = self._right(rows), self._leaders(rows)
        return {
            f"target/{target}/{name}": value
            for target, accepted in zip(TARGETS, self.predictions.accepted[rows].T, strict=True)
            for name, value in target_scores(right, accepted, units).items()
        }

    def _unlabelled(self, fitted: np.ndarray) -> dict[str, float]:
        """`fitted` are the rows of the corpus that the pipeline was last fitted on."""
        if not len(rows := self.split.rows(UNLABELLED)):
            return {}
        known = self.pipeline.fitted_rows
        drift = Drift(known.labelled)
        drift.add(known.familiarity[np.searchsorted(fitted, rows)])
        calibration, confidence = self.pipeline.confidence.calibration, self.predictions.confidence[rows]
        scores = expected_accuracy(confidence, leaders(self.keys[rows], None), calibration, drift.excess)
        return {f"{UNLABELLED}/{name}": value for name, value in (scores | {"drift": drift.excess}).items()}

    def _fill(self, predictions: Predictions, rows: np.ndarray, answers: Iterable[Answer]) -> None:
        task, reviews = self.pipeline.task, [Review(self.pipeline, target) for target in TARGETS]
        for answer in answers:
            block, rows, probabilities = rows[: len(answer)], rows[len(answer) :], answer.probabilities
            predictions.predicted[block] = task.decide(probabilities)["predicted"]
            predictions.confidence[block] = answer.confidence
            predictions.accepted[block] = np.column_stack([review.accepted(answer) for review in reviews])
            for metric, values in task.row_scores(probabilities, self.labels[block].tolist()).items():
                predictions.scores[metric][block] = values
