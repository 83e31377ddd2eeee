"""One run, top to bottom: load, split, fit a pipeline, score, record."""

import dataclasses
import statistics
import time
from pathlib import Path

from lexigraph.config import wiring
from lexigraph.config.settings import Settings
from lexigraph.console import log
from lexigraph.corpus import Corpus
from lexigraph.datasets.base import Dataset
from lexigraph.evaluation import Evaluation, Predictions
from lexigraph.features.lda import Lda
from lexigraph.reporting import facts, memory, run_folder, summary
from lexigraph.reporting.run_folder import Record
from lexigraph.reporting.store import store_uri
from lexigraph.reporting.tracking import Tracker, tracked
from lexigraph.runtime import Epoch, Runtime
from lexigraph.splits import split_corpus
from lexigraph.storage.archive import fingerprint
from lexigraph.storage.cache import file_fingerprint
from lexigraph.tables.writing import write_table
from lexigraph.training.trainer import device_for


class Experiment:
    def __init__(self, settings: Settings, dataset: Dataset, folder: Path, record: Record) -> None:
        """Builds every part, so that a bad setting stops the run before it starts."""
        self.settings, self.dataset, self.folder, self.record = settings, dataset, folder, record
        self.pipeline, self.noise = wiring.pipeline(settings), wiring.noise(settings)
        self.pipeline.columns = dataset.columns()
        self.record.device = device_for(settings.trainer).type
        self.history: list[Epoch] = []

    def run(self, started: float) -> dict[str, float]:
        settings, record = self.settings, self.record
        tags = settings.choices | {
            "dataset": settings.dataset_name,
            "seed": settings.seed,
            "device": record.device,
        }
        uri, experiment = store_uri(settings.tracking.uri), settings.tracking.experiment
        with tracked(
            uri, experiment, record.name, tags | {"folder": self.folder.absolute()}, record.config
        ) as tracker:
            record.mlflow_run = tracker.run_id
            for name in run_folder.RESULTS:  # of an earlier run in this folder
                (self.folder / name).unlink(missing_ok=True)
            record.write(self.folder, "running")
            runtime = self._runtime(tracker)
            metrics = self._work(runtime, tracker)

            seconds = runtime.seconds | {"total": time.perf_counter() - started}
            if self.history:
                seconds["epoch"] = statistics.median(epoch["seconds"] for epoch in self.history)
            metrics |= {"epochs": len(self.history), "memory/peak_gib": memory.peak_gib()}
            metrics |= {f"time/{stage}": value for stage, value in seconds.items()}
            record.write(self.folder, "finished")
            run_folder.write_json(self.folder / run_folder.METRICS, metrics)
            tracker.add(metrics)
            tracker.keep_files(self.folder, self.dataset.columns().text_columns)
        log.info("%s", summary.closing(record, metrics, self.folder))
        return metrics

    def _runtime(self, tracker: Tracker) -> Runtime:
        def on_epoch(epoch: Epoch) -> None:
            self.history.append(epoch)
            tracker.add_epoch(epoch)

        return dataclasses.replace(wiring.runtime(self.settings), on_epoch=on_epoch)

    def _work(self, runtime: Runtime, tracker: Tracker) -> dict[str, float]:
        settings, record = self.settings, self.record
        with runtime.timed("dataset"):
            content = [file_fingerprint(path) for path in self.dataset.files()]
            corpus: Corpus = runtime.cache.fit(self.dataset, content, self.dataset.read)
            split = split_corpus(corpus, settings.split.shares, settings.seed)
        record.data = {"fingerprint": fingerprint(corpus), "synthetic": corpus.synthetic}
        record.data |= {"label_separator": corpus.label_separator} | facts.corpus_facts(corpus, split)
        tracker.tag({"data_fingerprint": record.data["fingerprint"], "synthetic": corpus.synthetic})
        log.info("%s", summary.opening(record, corpus.notes))

        evaluation = Evaluation(
            self.pipeline, corpus, split, runtime, self.noise, settings.inductive, settings.score_test
        )
        inputs = evaluation.fit()
        record.data |= facts.input_facts(inputs, corpus, split)
        with runtime.timed("score"):
            predictions = evaluation.predict()
            metrics = evaluation.score(predictions)
            metrics |= self._noise_study(evaluation, metrics, tracker)
        if isinstance(self.pipeline.features, Lda):
            from lexigraph.reporting.topics import write_topics  # imports Matplotlib

            write_topics(self.folder, self.pipeline.features, evaluation)
        if settings.refit:
            with runtime.timed("refit"):
                evaluation.refit(predictions)
        with runtime.timed("save"):
            self._save(evaluation, predictions)
        return metrics

    def _noise_study(
        self, evaluation: Evaluation, first: dict[str, float], tracker: Tracker
    ) -> dict[str, float]:
        """Scores each level of the noise, and returns what it says about the clean features."""
        if not self.noise:
            return {}
        scores = [first, *(evaluation.score(evaluation.predict(level)) for level in self.noise.levels[1:])]
        rows = [{"level": level, **row} for level, row in zip(self.noise.levels, scores, strict=True)]
        run_folder.write_rows(self.folder / run_folder.NOISE, rows)
        for step, row in enumerate(rows):
            tracker.add({f"noise/{name}": value for name, value in row.items()}, step)
        return {
            f"noise/{name}": value for name, value in self.noise.facts(evaluation.inputs.features).items()
        }

    def _save(self, evaluation: Evaluation, predictions: Predictions) -> None:
        self.pipeline.save(self.folder / run_folder.MODEL)
        if self.history:
            run_folder.write_rows(self.folder / run_folder.HISTORY, self.history)
        write_table(self.folder / run_folder.PREDICTIONS, evaluation.table(predictions))
        if self.pipeline.learner.out_of_fold:
            write_table(self.folder / run_folder.SUSPECTS, evaluation.suspects(predictions))
