"""One run, top to bottom: load, split, fit a pipeline, score, record."""

import dataclasses
import math
import statistics
import time
from pathlib import Path

from lexigraph.core.console import log
from lexigraph.core.runtime import Epoch
from lexigraph.corpus import Corpus
from lexigraph.datasets.base import Dataset
from lexigraph.experiments import facts, summary
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.settings import Settings
from lexigraph.experiments.evaluation import Evaluation, evaluate
from lexigraph.experiments.splits import Split
from lexigraph.experiments.tracking.tracker import Tracker, tracked
from lexigraph.reporting import memory, run_folder
from lexigraph.reporting.claim import Output
from lexigraph.reporting.texts import excerpt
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
        self.pipeline, _ = wiring.pipeline(settings), wiring.noise(settings)
        self.pipeline.columns = dataset.columns()
        obstacle = (
            "each would start the whole sweep again" if sweep else self.pipeline.learner.why_not_distributed()
        )
        check_processes(settings.trainer, obstacle)
        self.runtime = dataclasses.replace(
            wiring.runtime(settings),
            trainer=on_own_gpu(settings.trainer),
            lightning_folder=output.folder / "lightning",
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
        tracker.show_directions()
        return metrics

    def assist(self) -> dict[str, float]:
        """A further process of distributed training takes the same steps, and records nothing."""
        evaluate(self.settings, self._corpus(), self.pipeline, self.runtime)
        return {}

    def _corpus(self) -> Corpus:
        with self.runtime.timed("dataset"):
            return self.runtime.cache.fit(self.dataset, self.content, self.dataset.read)

    def _work(self, tracker: Tracker, started: float) -> dict[str, float]:
        record = self.record

        def on_split(split: Split) -> None:
            record.data = facts.corpus_facts(corpus, split)
            tracker.describe(record)
            log.info("%s", summary.opening(record, corpus.notes))

        def on_epoch(epoch: Epoch) -> None:
            self.history.append(epoch)
            tracker.add_epoch(epoch)

        runtime = dataclasses.replace(self.runtime, on_epoch=on_epoch)
        with runtime.timed("cold"):
            corpus = self._corpus()
            self.evaluation = evaluation = evaluate(self.settings, corpus, self.pipeline, runtime, on_split)
        record.extra_columns = self.pipeline.columns.extra_kinds
        record.data |= facts.input_facts(evaluation.inputs, corpus, evaluation.split)
        with self.output.results() as folder:
            with runtime.timed("save"):
                self._save(folder, evaluation)
            metrics = evaluation.metrics | self._costs(started)
            run_folder.write_json(folder / run_folder.METRICS, metrics)
        return metrics

    def _costs(self, started: float) -> dict[str, float]:
        seconds = self.runtime.seconds | {"total": time.perf_counter() - started}
        # As from an empty cache, so that the order of a sweep's jobs does not decide who pays for a stage.
        seconds["stages"] = sum(self.runtime.cache.charged.values())
        seconds["cold"] += seconds["stages"] - self.runtime.cache.spent
        if self.history:
            seconds["epoch"] = statistics.median(epoch["seconds"] for epoch in self.history)
        costs = {"epochs": len(self.history), "memory/peak_gib": memory.peak_gib()}
        return costs | {f"time/{stage}": value for stage, value in seconds.items()}

    def _save(self, folder: Path, evaluation: Evaluation) -> None:
        self.pipeline.save(folder / run_folder.MODEL)
        evaluation.write_outputs(folder)
        write_table(folder / run_folder.PREDICTIONS, evaluation.table())
        self._save_scored_rows(folder, evaluation)
        # Not every epoch validates.
        blank = {name: math.nan for epoch in self.history for name in epoch}
        for name, rows in {
            run_folder.HISTORY: [blank | epoch for epoch in self.history],
            run_folder.NOISE: evaluation.noise_scores,
        }.items():
            if rows:
                run_folder.write_rows(folder / name, rows)

    def _save_scored_rows(self, folder: Path, evaluation: Evaluation) -> None:
        corpus, rows = evaluation.corpus, evaluation.split.rows("val", *["test"] * self.settings.score_test)
        ids = [corpus.ids[row] for row in rows]
        if self.settings.tracking.texts is not False:
            texts = [excerpt(corpus.texts[row]) for row in rows]
            write_table(folder / run_folder.TEXTS, {"id": ids, "text": texts})
        if links := [relation.matrix[rows] for relation in corpus.links.values()]:
            counts = sum(links[1:], links[0]).count_nonzero(axis=1)
            write_table(folder / run_folder.LINK_COUNTS, {"id": ids, "links": counts})
