"""Split, fit, score, refit. Test labels leave before the fit and return for the score."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lexigraph.columns.screening import screened
from lexigraph.core.console import log
from lexigraph.core.metrics import level_scores
from lexigraph.core.runtime import Runtime
from lexigraph.core.scores import Scores
from lexigraph.corpus import Corpus
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.settings import Settings
from lexigraph.experiments.splits import UNLABELLED, Split, split_corpus
from lexigraph.noise.base import Noise
from lexigraph.pipeline import Pipeline
from lexigraph.stages import Inputs, Results
from lexigraph.training.learner import with_rows


@dataclass(frozen=True)
class Predictions:
    """One entry for each row of the corpus."""

    predicted: np.ndarray
    confidence: np.ndarray
    log_ratio: np.ndarray  # how much likelier the prediction is than the label
    scores: dict[str, np.ndarray]  # the metrics that are means over rows, such as the loss

    @classmethod
    def blank(cls, rows: int) -> "Predictions":
        zeros = partial(np.zeros, rows, np.float32)
        return cls(np.full(rows, "", object), zeros(), zeros(), defaultdict(zeros))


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
        return self.inputs

    def measure(self) -> None:
        """Fills in `predictions`, `metrics` and, with noise, the scores at each of its levels."""
        self.predictions = self.predict()
        self.metrics = self.score(self.predictions)
        self.noise_scores: list[dict[str, float]] = []
        if self.noise:
            first, *others = self.noise.levels
            self.noise_scores = [{"level": first, **self.metrics}]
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
        self._fill(predictions, self.present, self.pipeline.probabilities(inputs, np.arange(len(inputs))))
        self._fill(
            predictions, self.absent, self.pipeline.new_probabilities(self.corpus.take(self.absent), noise)
        )
        return predictions

    def score(self, predictions: Predictions) -> dict[str, float]:
        metrics: dict[str, float] = {}
        for name in ("val", "test") if self.score_test else ("val",):
            if len(rows := self.split.rows(name)):
                task, pair = (
                    self.pipeline.task,
                    (self.labels[rows].tolist(), predictions.predicted[rows].tolist()),
                )
                scores = task.score(*pair)
                scores |= {metric: float(each[rows].mean()) for metric, each in predictions.scores.items()}
                scores |= level_scores(*pair, self.corpus.path_separator) if task.exclusive else {}
                metrics |= {f"{name}/{metric}": value for metric, value in scores.items()}
        return metrics

    def refit(self) -> None:
        """Trains again on every label. Unlabelled rows get the new model's predictions."""
        labelled, unlabelled = self.split.rows("train", "val", "test"), self.split.rows(UNLABELLED)
        runtime = dataclasses.replace(self.runtime.unreported(), seconds={})
        inputs = self.pipeline.refit(self.corpus, labelled, runtime, self.training_noise)
        if len(unlabelled):
            self._fill(self.predictions, unlabelled, self.pipeline.probabilities(inputs, unlabelled))

    def table(self) -> dict[str, Any]:
        """The columns of predictions.csv."""
        return {
            "id": np.array(self.corpus.ids, object),
            "split": self.split.names,
            "label": self.labels,
            "predicted": self.predictions.predicted,
            "confidence": self.predictions.confidence,
        }

    def results(self) -> Results:
        shown = self.split.rows("train", "val", *["test"] * self.score_test)
        columns = self.table() | {
            "log_loss": self.predictions.scores["loss"],
            "log_ratio": self.predictions.log_ratio,
        }
        return Results(
            self.inputs.documents,
            self.pipeline.task,
            np.where(self.split.names == "train", self.labels, "")[self.present].tolist(),
            {name: column[shown] for name, column in columns.items()},
        )

    def _fill(self, predictions: Predictions, rows: np.ndarray, blocks: Iterable[Scores]) -> None:
        task = self.pipeline.task
        for block, probabilities in with_rows(blocks, rows):
            decisions = task.decide(probabilities)
            predictions.predicted[block] = decisions["predicted"]
            predictions.confidence[block] = decisions["confidence"]
            for metric, values in task.row_scores(probabilities, self.labels[block].tolist()).items():
                predictions.scores[metric][block] = values
            of_prediction = task.log_losses(probabilities, task.chosen(probabilities))
            predictions.log_ratio[block] = predictions.scores["loss"][block] - of_prediction
