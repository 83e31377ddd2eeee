"""One run, top to bottom: load, split, fit a pipeline, score, record."""

import dataclasses
import statistics
import time
from pathlib import Path

from lexigraph.config import wiring
from lexigraph.config.settings import Settings
from lexigraph.console import log
from lexigraph.datasets.base import Dataset
from lexigraph.evaluation import Evaluation, Predictions
from lexigraph.reporting import facts, memory, run_folder, summary
from lexigraph.reporting.claim import Output
from lexigraph.reporting.tracking import Tracker, tracked
from lexigraph.runtime import Epoch, Runtime
from lexigraph.splits import split_corpus
from lexigraph.storage.archive import fingerprint
from lexigraph.tables.writing import write_table
from lexigraph.training.placement import check_processes, on_own_gpu


class Experiment:
    def __init__(
        self,
        settings: Settings,
        dataset: Dataset,
        content: list[str],
        output: Output,
        sweep: Path | None,
    ) -> None:
        """Builds every part, so that a bad setting stops the run before it starts."""
        self.settings, self.dataset, self.content = settings, dataset, content
        self.output, self.record, self.sweep = output, output.record, sweep
        self.pipeline, self.noise = wiring.pipeline(settings), wiring.noise(settings)
        self.pipeline.columns = dataset.columns()
        objection = (
            "each would start the whole sweep again" if sweep else self.pipeline.learner.against_sharing()
        )
        check_processes(settings.trainer, objection)
        self.runtime = dataclasses.replace(
            wiring.runtime(settings),
            trainer=on_own_gpu(settings.trainer),
            checkpoints=output.folder / run_folder.CHECKPOINTS / self.record.key,
        )
        self.record.device = self.pipeline.learner.device_for(self.runtime).type
        self.record.text_columns = self.pipeline.columns.text_columns
        self.history: list[Epoch] = []

    def run(self, started: float) -> dict[str, float]:
        """The folder is whole before MLflow is sent any result."""
        record, folder, tracking = self.record, self.output.folder, self.settings.tracking
        parent = run_folder.parent_run(self.sweep) if self.sweep else ""
        with tracked(tracking.uri, tracking.experiment, record.name, folder, parent) as tracker:
            record.mlflow_run, record.attempt = tracker.run_id, tracker.note.attempt
            self.output.write_status("running")
            tracker.describe(record)
            metrics = self._work(tracker, started)
        record.mlflow_run = tracker.run_id
        log.info("%s", summary.closing(record, metrics, folder))
        return metrics

    def assist(self) -> dict[str, float]:
        """A further process of distributed training takes the same steps, and records nothing."""
        evaluation = self._evaluation(self.runtime)
        evaluation.fit()
        if self.settings.refit:
            evaluation.refit(Predictions.blank(len(evaluation.corpus)))
        return {}

    def _evaluation(self, runtime: Runtime) -> Evaluation:
        settings = self.settings
        with runtime.timed("dataset"):
            corpus = runtime.cache.fit(self.dataset, self.content, self.dataset.read)
            split = split_corpus(corpus, settings.split.shares, settings.seed)
        return Evaluation(
            self.pipeline, corpus, split, runtime, self.noise, settings.inductive, settings.score_test
        )

    def _work(self, tracker: Tracker, started: float) -> dict[str, float]:
        def on_epoch(epoch: Epoch) -> None:
            self.history.append(epoch)
            tracker.add_epoch(epoch)

        settings, record = self.settings, self.record
        evaluation = self._evaluation(runtime := dataclasses.replace(self.runtime, on_epoch=on_epoch))
        corpus, split = evaluation.corpus, evaluation.split
        # Notes name the files, which may lie anywhere.
        record.data = {
            "fingerprint": fingerprint(dataclasses.replace(corpus, notes=[])),
            "synthetic": corpus.synthetic,
        }
        record.data |= {"label_separator": corpus.label_separator} | facts.corpus_facts(corpus, split)
        tracker.describe(record)
        log.info("%s", summary.opening(record, corpus.notes))

        inputs = evaluation.fit()
        record.data |= facts.input_facts(inputs, corpus, split)
        with runtime.timed("score"):
            predictions = evaluation.predict()
            metrics = evaluation.score(predictions)
            levels = self._noise_study(evaluation, metrics)
        if self.noise:
            metrics |= {f"noise/{name}": value for name, value in self.noise.facts(inputs.features).items()}
        if settings.refit:
            with runtime.timed("refit"):
                evaluation.refit(predictions)
        with self.output.results() as folder:
            with runtime.timed("save"):
                self._save(folder, evaluation, predictions, levels)
            metrics |= self._costs(started)
            run_folder.write_json(folder / run_folder.METRICS, metrics)
        return metrics

    def _costs(self, started: float) -> dict[str, float]:
        seconds = self.runtime.seconds | {"total": time.perf_counter() - started}
        if self.history:
            seconds["epoch"] = statistics.median(epoch["seconds"] for epoch in self.history)
        costs = {"epochs": len(self.history), "memory/peak_gib": memory.peak_gib()}
        return costs | {f"time/{stage}": value for stage, value in seconds.items()}

    def _noise_study(self, evaluation: Evaluation, first: dict[str, float]) -> list[dict[str, float]]:
        """The scores at each level of the noise."""
        if not self.noise:
            return []
        scores = [first, *(evaluation.score(evaluation.predict(level)) for level in self.noise.levels[1:])]
        return [{"level": level, **row} for level, row in zip(self.noise.levels, scores, strict=True)]

    def _save(
        self, folder: Path, evaluation: Evaluation, predictions: Predictions, levels: list[dict[str, float]]
    ) -> None:
        self.pipeline.save(folder / run_folder.MODEL)
        for name, rows in {run_folder.HISTORY: self.history, run_folder.NOISE: levels}.items():
            if rows:
                run_folder.write_rows(folder / name, rows)
        if self.pipeline.features and self.pipeline.features.top_words:
            from lexigraph.reporting.topics import write_topics  # imports Matplotlib

            write_topics(folder, self.pipeline.features, evaluation)
        write_table(folder / run_folder.PREDICTIONS, evaluation.table(predictions))
        if self.pipeline.learner.out_of_fold:
            write_table(folder / run_folder.SUSPECTS, evaluation.suspects(predictions))
