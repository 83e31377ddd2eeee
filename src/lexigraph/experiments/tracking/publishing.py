"""Sends runs to MLflow from their folders. Sending one again adds only what is missing."""

import logging
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from lexigraph.experiments.tracking import store  # isort: skip  # first: it turns telemetry off

import mlflow
from filelock import FileLock
from mlflow.entities import DatasetInput, InputTag, Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException

from lexigraph.core.errors import UserError
from lexigraph.experiments.config import credentials
from lexigraph.experiments.tracking import dashboard, descriptions
from lexigraph.experiments.tracking.logged_model import create_model, fill_model
from lexigraph.experiments.tracking.params import dataset_of, params
from lexigraph.experiments.tracking.points import Point, result_points, score_key, series_points
from lexigraph.experiments.tracking.relocation import ARTIFACTS, KIND
from lexigraph.experiments.tracking.run_page import run_page
from lexigraph.experiments.tracking.sweep_page import SweepPage, busy_milliseconds
from lexigraph.experiments.tracking.unsent import PendingRun, now
from lexigraph.reporting import run_folder
from lexigraph.reporting.run_folder import Record
from lexigraph.reporting.texts import WITHHELD_CAUSE

TIMEOUT_SECONDS = 10
MIN_UPLOAD_SPEED = 2e6  # bytes a second

_SCORES = ("val/", "test/", "unlabelled/")  # the metrics that belong to the model too


@contextmanager
def _short_timeouts(upload_bytes: int = 0) -> Iterator[None]:
    """MLflow's own limits let a hung server hold a run up for many minutes. A user's limits are kept."""
    limits = {
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
        "MLFLOW_HTTP_REQUEST_TIMEOUT": str(TIMEOUT_SECONDS + int(upload_bytes / MIN_UPLOAD_SPEED)),
    }
    ours = {name: value for name, value in limits.items() if name not in os.environ}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours:
            del os.environ[name]


class Publisher:
    """Its methods raise whatever MLflow, its database driver or its artifact store does."""

    def __init__(self, uri: str) -> None:
        for library in ("mlflow", "alembic", "urllib3"):
            logging.getLogger(library).setLevel(logging.CRITICAL)  # their errors quote the URI
        self.uri = uri
        mlflow.set_tracking_uri(uri)

    @property
    def client(self) -> mlflow.MlflowClient:
        return mlflow.MlflowClient(self.uri)

    @_short_timeouts()
    def open(self, note: PendingRun, resume: str = "") -> str:
        """The MLflow run's id. It is created unless the store has it, or has the run `resume`."""
        experiment = self._experiment(note.experiment)
        if resume and (run := self._find(resume)) and run.info.lifecycle_stage == "active":
            self.client.set_tag(resume, "attempt", note.attempt)
            self.client.update_run(resume, "RUNNING")
            return resume
        search = f"tags.attempt = '{note.attempt}'"
        for run in self.client.search_runs([experiment], search, ViewType.ALL):
            return run.info.run_id
        tags = {"attempt": note.attempt, "folder": str(Path(note.folder).absolute())} | note.source
        tags |= {"mlflow.parentRunId": note.parent} if note.parent else {}
        name = note.name if note.is_sweep else dashboard.distinct_name(self.client, experiment, note.name)
        return self.client.create_run(experiment, note.started, tags, name).info.run_id

    @_short_timeouts()
    def front_pages(self) -> dict[str, str]:
        return dashboard.front_pages(self.client)

    @_short_timeouts()
    def describe(self, run_id: str, record: Record) -> None:
        tags: dict[str, Any] = record.choices | {"dataset": record.dataset, "device": record.device}
        tags |= {"seed": record.config["seed"]}
        if record.data:
            tags |= {"data_fingerprint": record.data["fingerprint"], "synthetic": record.data["synthetic"]}
        self.client.log_batch(
            run_id,
            params=[Param(*item) for item in params(record).items()],
            tags=[RunTag(name, str(value)) for name, value in tags.items()],
        )
        if record.data:  # MLflow ignores an input that it has already
            self.client.log_inputs(
                run_id, [DatasetInput(dataset_of(record), [InputTag("mlflow.data.context", "training")])]
            )

    @_short_timeouts()
    def add(self, run_id: str, points: Sequence[Point]) -> None:
        self.client.log_batch(run_id, [Metric(*point) for point in points])

    def publish(self, run_id: str, note: PendingRun, progress: Sequence[Point] = ()) -> dict[str, str]:
        """The status goes last, so a finished run has all its parts, or a tag that says why not.

        `progress` is what a finished run measured and has not sent. Returns the dashboard's pages.
        """
        with _short_timeouts():
            run = self.client.get_run(run_id)
        if run.info.lifecycle_stage != "active":  # the user has deleted it
            return {}
        folder, status, error, pages = Path(note.folder), note.status, note.error, {}
        if error and note.is_reading and not self._may_hold_texts(run, note.texts):
            error = WITHHELD_CAUSE
        record = Record.read(folder)
        if record and record.attempt == note.attempt:
            self.describe(run_id, record)
        else:
            record = None
        try:
            if record and record.status == "finished":
                status, error = "FINISHED", ""
                self._send_results(run, folder, record, note.ended or now(), progress)
                pages = {} if note.parent else self._pages_of_run(run, folder, record)
            elif note.is_sweep:
                pages = {} if status == "KILLED" else self._send_sweep(run, folder, note.texts)
            elif run.info.status == "FINISHED":  # with an upload refused, and nothing left to send it from
                return {}
            elif status == "FINISHED":
                status, error = "FAILED", "Its folder was moved, removed or reused before it could be sent."
        except Exception as refusal:
            if not store.is_outage(refusal):
                self._end(run, status, note, {"error": error, "unsent": store.cause(refusal, self.uri)})
            raise
        self._end(run, status, note, {"error": error, "unsent": ""})
        return pages

    def _send_results(
        self, run: Run, folder: Path, record: Record, time: int, progress: Sequence[Point]
    ) -> None:
        run_id, metrics = run.info.run_id, run_folder.read_metrics(folder)
        if record.mlflow_run != run_id:
            record.mlflow_run = run_id
            record.write(folder, record.status)
        with _short_timeouts():
            model, dataset = create_model(self.client, run, record), dataset_of(record)
            of_model: dict[str, Any] = {
                "model_id": model.model_id,
                "dataset_name": dataset.name,
                "dataset_digest": dataset.digest,
            }
            points = [*result_points(metrics, time), *progress, *series_points(folder, record, time)]
            missing = [
                Metric(*point, **(of_model if point[0].startswith(_SCORES) else {}))
                for point in self._unsent(run, points)
            ]
            self.client.log_batch(run_id, missing)
        self._upload(run_id, folder, [run_folder.RECORD, *run_folder.RESULTS])
        with_texts = self._may_hold_texts(run, record.config["tracking"].get("texts"))
        with tempfile.TemporaryDirectory() as scratch:
            paragraphs = run_page(run, folder, record, metrics, with_texts, Path(scratch))
            self._upload(run_id, Path(scratch), [path.name for path in Path(scratch).iterdir()])
        self._set_description(run, paragraphs)
        with _short_timeouts(sum(path.stat().st_size for path in (folder / run_folder.MODEL).iterdir())):
            fill_model(self.client, run, model, folder / run_folder.MODEL, record)

    def _unsent(self, run: Run, points: Sequence[Point]) -> Iterator[Point]:
        """The first point for each name and step that the store lacks."""
        histories = [self.client.get_metric_history(run.info.run_id, name) for name in run.data.metrics]
        sent = {(metric.key, metric.step) for history in histories for metric in history}
        for point in points:
            if (place := (point[0], point[3])) not in sent:
                sent.add(place)
                yield point

    @_short_timeouts()
    def _pages_of_run(self, run: Run, folder: Path, record: Record) -> dict[str, str]:
        views = dashboard.Dashboard(self.client, run.info.experiment_id)
        ranked = views.on_dataset(record.dataset, score_key(run_folder.read_metrics(folder)))
        return {f"Runs on {record.dataset}, best first": ranked, "This run": dashboard.page_of(run)}

    def _send_sweep(self, run: Run, folder: Path, texts: bool | None) -> dict[str, str]:
        with_texts = self._may_hold_texts(run, texts)
        run_id, page = run.info.run_id, SweepPage.read(folder, with_texts)
        with _short_timeouts():
            jobs = dashboard.Dashboard(self.client, run.info.experiment_id).of_sweep(run, page.searched_for)
            self.client.set_tag(run_id, "best", "; ".join(page.winners)[: descriptions.LONGEST])
        changed = {name: score for name, score in page.scores.items() if run.data.metrics.get(name) != score}
        self.add(run_id, [(name, score, now(), 0) for name, score in changed.items()])
        self._set_description(run, page.paragraphs(run, folder, jobs))
        self._upload(run_id, folder, [run_folder.TRIALS, run_folder.BEST])
        if with_texts:
            self._upload(run_id, folder, [run_folder.REPORT])
        elif page.tables and (folder / run_folder.REPORT).exists():
            from lexigraph.reporting.report import write_report

            with tempfile.TemporaryDirectory() as scratch:
                report = write_report([folder], Path(scratch), texts=False)
                self._upload(run_id, report.parent, [report.name])
        return {"Its jobs, best first": jobs, "This sweep": dashboard.page_of(run)}

    def _may_hold_texts(self, run: Run, setting: bool | None) -> bool:
        return store.may_hold_texts(setting, self.uri, run.info.artifact_uri)

    @_short_timeouts()
    def _set_description(self, run: Run, paragraphs: list[str]) -> None:
        text = descriptions.rewritten(run.data.tags.get(descriptions.TAG, ""), paragraphs)
        self.client.set_tag(run.info.run_id, descriptions.TAG, text)

    def _upload(self, run_id: str, folder: Path, names: list[str]) -> None:
        for path in filter(Path.exists, (folder / name for name in names)):
            with _short_timeouts(path.stat().st_size):
                self.client.log_artifact(run_id, str(path))

    @_short_timeouts()
    def _end(self, run: Run, status: str, note: PendingRun, tags: Mapping[str, str]) -> None:
        for name, text in tags.items():
            if text:
                self.client.set_tag(run.info.run_id, name, text)
            elif name in run.data.tags:
                self.client.delete_tag(run.info.run_id, name)
        self.client.set_terminated(run.info.run_id, status, self._end_time(run, note))

    def _end_time(self, run: Run, note: PendingRun) -> int:
        """A run that was killed without warning ends at its last sign of life."""
        if note.is_sweep:
            return run.info.start_time + busy_milliseconds(self.client, run)
        histories = (self.client.get_metric_history(run.info.run_id, name) for name in run.data.metrics)
        return note.ended or max([note.started, *(point.timestamp for one in histories for point in one)])

    def _find(self, run_id: str) -> Run | None:
        try:
            return self.client.get_run(run_id)
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":  # it belongs to another store
                return None
            raise

    def _experiment(self, name: str) -> str:
        if database := store.database_file(self.uri):
            store.check_store_writable(database)
            database.parent.mkdir(parents=True, exist_ok=True)
        # Processes that create one store at the same time crash in its schema migration.
        with FileLock(f"{database}.lock") if database else nullcontext():
            if database:
                store.prepare(database)
            experiment = self.client.get_experiment_by_name(name)
            if not experiment:
                # By default artifacts would go under the working directory, wherever the database is.
                artifacts = (database.parent / ARTIFACTS).as_uri() if database else None
                return self.client.create_experiment(name, artifacts, {KIND: "custom_model_development"})
        if experiment.lifecycle_stage != "active":
            raise UserError(
                f"The MLflow experiment {name} has been deleted, and MLflow keeps its name. Set another "
                f"tracking.experiment, or restore it: MLFLOW_TRACKING_URI={credentials.hidden(self.uri)} "
                f"mlflow experiments restore --experiment-id {experiment.experiment_id}"
            )
        return experiment.experiment_id
