"""Fits a pipeline on a split and scores it. Test labels leave before the fit and return for the score."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lexigraph.corpus import Corpus
from lexigraph.learner import with_rows
from lexigraph.noise.base import Noise
from lexigraph.pipeline import Pipeline
from lexigraph.runtime import Runtime
from lexigraph.splits import UNLABELLED, Split
from lexigraph.stages import Inputs


@dataclass(frozen=True)
class Predictions:
    """One entry for each row of the corpus."""

    predicted: np.ndarray
    confidence: np.ndarray
    log_loss: np.ndarray
    log_ratio: np.ndarray  # how much likelier the prediction is than the label

    @classmethod
    def blank(cls, rows: int) -> "Predictions":
        return cls(np.full(rows, "", object), *np.zeros((3, rows), np.float32))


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
        return self.inputs

    def predict(self, level: float | None = None) -> Predictions:
        """For every row, under the noise at `level`, or at its first level."""
        noise = self.noise and self.noise.at(self.noise.level if level is None else level)
        inputs = (
            self.pipeline.noised(self.inputs, noise) if noise and not self.training_noise else self.inputs
        )
        predictions = Predictions.blank(len(self.corpus))
        self._fill(predictions, self.present, self.pipeline.probabilities(inputs, np.arange(len(inputs))))
        self._fill(
            predictions, self.absent, self.pipeline.new_probabilities(self.corpus.take(self.absent), noise)
        )
        return predictions

    def score(self, predictions: Predictions) -> dict[str, float]:
        metrics: dict[str, float] = {}
        for name in ("val", "test") if self.score_test else ("val",):
            if len(rows := self.split.rows(name)):
                scores = self.pipeline.task.score(
                    self.labels[rows].tolist(), predictions.predicted[rows].tolist()
                )
                scores["loss"] = float(predictions.log_loss[rows].mean())
                metrics |= {f"{name}/{metric}": value for metric, value in scores.items()}
        return metrics

    def refit(self, predictions: Predictions) -> None:
        """Trains again on every label. Unlabelled rows get the new model's predictions."""
        labelled, unlabelled = self.split.rows("train", "val", "test"), self.split.rows(UNLABELLED)
        runtime = dataclasses.replace(self.runtime.unreported(), seconds={})
        inputs = self.pipeline.fit(self.corpus, labelled, np.empty(0, int), runtime, self.training_noise)
        if len(unlabelled):
            self._fill(predictions, unlabelled, self.pipeline.probabilities(inputs, unlabelled))

    def table(self, predictions: Predictions) -> dict[str, Any]:
        """The columns of predictions.csv."""
        return {
            "id": np.array(self.corpus.ids, object),
            "split": self.split.names,
            "label": self.labels,
            "predicted": predictions.predicted,
            "confidence": predictions.confidence,
        }

    def suspects(self, predictions: Predictions) -> dict[str, Any]:
        """The columns of suspect_labels.csv: labelled rows, by how much likelier the prediction is."""
        rows = self.split.rows("train", "val", *["test"] * self.score_test)
        # Rows that agree tie at a ratio of 0.
        rows = rows[np.lexsort((-predictions.log_loss[rows], -predictions.log_ratio[rows]))]
        table = self.table(predictions)
        return {name: table[name][rows] for name in ("id", "label", "predicted", "confidence")}

    def _fill(self, predictions: Predictions, rows: np.ndarray, blocks: Iterable[np.ndarray]) -> None:
        task = self.pipeline.task
        for block, probabilities in with_rows(blocks, rows):
            decisions = task.decide(probabilities)
            predictions.predicted[block] = decisions["predicted"]
            predictions.confidence[block] = decisions["confidence"]
            given, predicted = (
                task.log_losses(probabilities, task.encode(labels))
                for labels in (self.labels[block].tolist(), decisions["predicted"])
            )
            predictions.log_loss[block], predictions.log_ratio[block] = given, given - predicted
