"""One run, top to bottom: load, split, fit a pipeline, score, record."""

import dataclasses
import shutil
import statistics
import time
from pathlib import Path

from lexigraph.config import wiring
from lexigraph.config.settings import Settings, flattened
from lexigraph.console import log
from lexigraph.datasets.base import Dataset
from lexigraph.evaluation import Evaluation, Predictions
from lexigraph.reporting import facts, memory, run_folder, summary
from lexigraph.reporting.run_folder import Record
from lexigraph.reporting.store import store_uri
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
        folder: Path,
        record: Record,
        sweep: Path | None,
    ) -> None:
        """Builds every part, so that a bad setting stops the run before it starts."""
        self.settings, self.dataset, self.content = settings, dataset, content
        self.folder, self.record, self.sweep = folder, record, sweep
        self.pipeline, self.noise = wiring.pipeline(settings), wiring.noise(settings)
        self.pipeline.columns = dataset.columns()
        objection = (
            "each would start the whole sweep again" if sweep else self.pipeline.learner.against_sharing()
        )
        check_processes(settings.trainer, objection)
        self.runtime = dataclasses.replace(
            wiring.runtime(settings),
            trainer=on_own_gpu(settings.trainer),
            checkpoints=folder / run_folder.CHECKPOINTS / record.key,
        )
        self.record.device = self.pipeline.learner.device_for(self.runtime).type
        self.history: list[Epoch] = []

    def run(self, started: float) -> dict[str, float]:
        record, tracking = self.record, self.settings.tracking
        parent = run_folder.parent_run(self.sweep) if self.sweep else ""
        with tracked(store_uri(tracking.uri), tracking.experiment, record.name, parent) as tracker:
            self._begin(tracker)
            metrics = self._work(tracker)
            seconds = self.runtime.seconds | {"total": time.perf_counter() - started}
            if self.history:
                seconds["epoch"] = statistics.median(epoch["seconds"] for epoch in self.history)
            metrics |= {"epochs": len(self.history), "memory/peak_gib": memory.peak_gib()}
            metrics |= {f"time/{stage}": value for stage, value in seconds.items()}
            tracker.add(metrics)
            tracker.keep_json(run_folder.METRICS, metrics)
            tracker.keep_json(run_folder.RECORD, dataclasses.asdict(record) | {"status": "finished"})
            tracker.keep_files(self.folder / name for name in run_folder.RESULTS)
            tracker.keep_model(self.folder / run_folder.MODEL, self.pipeline.columns.text_columns)
        shutil.rmtree(self.folder / run_folder.CHECKPOINTS, ignore_errors=True)
        record.write(self.folder, "finished")
        run_folder.write_json(self.folder / run_folder.METRICS, metrics)
        log.info("%s", summary.closing(record, metrics, self.folder))
        return metrics

    def assist(self) -> dict[str, float]:
        """A further process of distributed training takes the same steps, and records nothing."""
        evaluation = self._evaluation(self.runtime)
        evaluation.fit()
        if self.settings.refit:
            evaluation.refit(Predictions.blank(len(evaluation.corpus)))
        return {}

    def _begin(self, tracker: Tracker) -> None:
        """An earlier run's results stay in the folder until this one has its own."""
        settings, record = self.settings, self.record
        earlier = Record.read(self.folder)
        if earlier and earlier.status in ("running", "finished") and not run_folder.read_metrics(self.folder):
            tracker.mark_killed(earlier.mlflow_run)
        record.mlflow_run = tracker.run_id
        record.write_unless_whole(self.folder, "running")
        tracker.tag(settings.choices | {"dataset": settings.dataset_name})
        tracker.tag({"seed": settings.seed, "device": record.device, "folder": self.folder})
        # The compare view plots the first parameters that differ, in alphabetical order.
        chosen = {"chosen.dataset": settings.dataset_name, "chosen.model": settings.choices["model"]}
        tracker.add_settings(chosen | flattened(record.config))

    def _evaluation(self, runtime: Runtime) -> Evaluation:
        settings = self.settings
        with runtime.timed("dataset"):
            corpus = runtime.cache.fit(self.dataset, self.content, self.dataset.read)
            split = split_corpus(corpus, settings.split.shares, settings.seed)
        return Evaluation(
            self.pipeline, corpus, split, runtime, self.noise, settings.inductive, settings.score_test
        )

    def _work(self, tracker: Tracker) -> dict[str, float]:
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
        tracker.tag({"data_fingerprint": record.data["fingerprint"], "synthetic": corpus.synthetic})
        tracker.send()
        log.info("%s", summary.opening(record, corpus.notes))

        inputs = evaluation.fit()
        record.data |= facts.input_facts(inputs, corpus, split)
        with runtime.timed("score"):
            predictions = evaluation.predict()
            metrics = evaluation.score(predictions)
            levels = self._noise_study(evaluation, metrics, tracker)
        if self.noise:
            metrics |= {f"noise/{name}": value for name, value in self.noise.facts(inputs.features).items()}
        if settings.refit:
            with runtime.timed("refit"):
                evaluation.refit(predictions)
        with runtime.timed("save"):
            self._save(evaluation, predictions, levels)
        return metrics

    def _noise_study(
        self, evaluation: Evaluation, first: dict[str, float], tracker: Tracker
    ) -> list[dict[str, float]]:
        """The scores at each level of the noise."""
        if not self.noise:
            return []
        scores = [first, *(evaluation.score(evaluation.predict(level)) for level in self.noise.levels[1:])]
        rows = [{"level": level, **row} for level, row in zip(self.noise.levels, scores, strict=True)]
        for step, row in enumerate(rows):
            tracker.add({f"noise/{name}": value for name, value in row.items()}, step)
        return rows

    def _save(self, evaluation: Evaluation, predictions: Predictions, levels: list[dict[str, float]]) -> None:
        for name in run_folder.RESULTS:
            (self.folder / name).unlink(missing_ok=True)
        self.record.write(self.folder, "running")
        self.pipeline.save(self.folder / run_folder.MODEL)
        for name, rows in {run_folder.HISTORY: self.history, run_folder.NOISE: levels}.items():
            if rows:
                run_folder.write_rows(self.folder / name, rows)
        if self.pipeline.features and self.pipeline.features.top_words:
            from lexigraph.reporting.topics import write_topics  # imports Matplotlib

            write_topics(self.folder, self.pipeline.features, evaluation)
        write_table(self.folder / run_folder.PREDICTIONS, evaluation.table(predictions))
        if self.pipeline.learner.out_of_fold:
            write_table(self.folder / run_folder.SUSPECTS, evaluation.suspects(predictions))
