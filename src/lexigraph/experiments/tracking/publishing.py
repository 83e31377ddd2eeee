"""Sends runs to MLflow from their folders. Sending one again adds only what is missing."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from lexigraph.experiments.tracking import store  # isort: skip  # first: it turns telemetry off

import mlflow
from filelock import FileLock
from mlflow.entities import Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException

from lexigraph.core.errors import UserError
from lexigraph.experiments.config import credentials
from lexigraph.experiments.config.settings import flattened
from lexigraph.experiments.tracking.logged_model import log_model
from lexigraph.experiments.tracking.relocation import ARTIFACTS, KIND
from lexigraph.experiments.tracking.unsent import PendingRun, now
from lexigraph.reporting import run_folder
from lexigraph.reporting.run_folder import Record

TIMEOUT_SECONDS = 10
MIN_UPLOAD_SPEED = 2e6  # bytes a second

Point = tuple[str, float, int, int]  # a metric's name, value, time and step


def _curve_points(epoch: Mapping[str, float], time: int) -> list[Point]:
    """An epoch without validation has empty cells in history.csv, which are read as NaN."""
    measured = {name: value for name, value in epoch.items() if name != "epoch" and not math.isnan(value)}
    return [(f"curve/{name}", value, time, int(epoch["epoch"])) for name, value in measured.items()]


def _params(record: Record) -> dict[str, str]:
    # The compare view plots the first parameters that differ, in alphabetical order.
    chosen = {"chosen.dataset": record.dataset, "chosen.model": record.choices["model"]}
    return {name: str(value)[:6000] for name, value in (chosen | flattened(record.config)).items()}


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
        tags = {"attempt": note.attempt, "folder": str(Path(note.folder).absolute())}
        tags |= {"mlflow.parentRunId": note.parent} if note.parent else {}
        return self.client.create_run(experiment, note.started, tags, note.name).info.run_id

    @_short_timeouts()
    def describe(self, run_id: str, record: Record) -> None:
        tags: dict[str, Any] = record.choices | {"dataset": record.dataset, "device": record.device}
        tags |= {"seed": record.config["seed"]}
        if record.data:
            tags |= {"data_fingerprint": record.data["fingerprint"], "synthetic": record.data["synthetic"]}
        self.client.log_batch(
            run_id,
            params=[Param(*item) for item in _params(record).items()],
            tags=[RunTag(name, str(value)) for name, value in tags.items()],
        )

    def add_epochs(self, run_id: str, epochs: Iterable[tuple[int, Mapping[str, float]]]) -> None:
        self._add(run_id, [point for time, epoch in epochs for point in _curve_points(epoch, time)])

    @_short_timeouts()
    def _add(self, run_id: str, points: Iterable[Point]) -> None:
        self.client.log_batch(run_id, [Metric(*point) for point in points])

    def publish(self, run_id: str, note: PendingRun) -> None:
        """The status goes last, so a finished run has all its parts, or a tag that says why not."""
        with _short_timeouts():
            run = self.client.get_run(run_id)
        if run.info.lifecycle_stage != "active":  # the user has deleted it
            return
        folder, status, error = Path(note.folder), note.status, note.error
        record = Record.read(folder)
        if record and record.attempt == note.attempt:
            self.describe(run_id, record)
        else:
            record = None
        try:
            if record and record.status == "finished":
                status, error = "FINISHED", ""
                self._send_results(run, folder, record, note.ended or now())
            elif note.is_sweep:
                if status != "KILLED":
                    self._upload(run_id, folder, [run_folder.REPORT, run_folder.TRIALS, run_folder.BEST])
            elif run.info.status == "FINISHED":  # with an upload refused, and nothing left to send it from
                return
            elif status == "FINISHED":
                status, error = "FAILED", "Its folder was moved, removed or reused before it could be sent."
        except Exception as refusal:
            if not store.is_outage(refusal):
                self._end(run, status, note.ended, {"error": error, "unsent": store.cause(refusal, self.uri)})
            raise
        self._end(run, status, note.ended, {"error": error, "unsent": ""})

    def _send_results(self, run: Run, folder: Path, record: Record, time: int) -> None:
        run_id = run.info.run_id
        if record.mlflow_run != run_id:
            record.mlflow_run = run_id
            record.write(folder, record.status)
        points = [(name, value, time, 0) for name, value in run_folder.read_metrics(folder).items()]
        for epoch in run_folder.read_rows(folder / run_folder.HISTORY):
            points += _curve_points(epoch, time)
        for step, level in enumerate(run_folder.read_rows(folder / run_folder.NOISE)):
            points += [(f"noise/{name}", value, time, step) for name, value in level.items()]
        with _short_timeouts():
            histories = [self.client.get_metric_history(run_id, name) for name in run.data.metrics]
        sent = {(metric.key, metric.step) for history in histories for metric in history}
        self._add(run_id, [point for point in points if (point[0], point[3]) not in sent])
        self._upload(run_id, folder, [run_folder.RECORD, *run_folder.RESULTS])
        with _short_timeouts(sum(path.stat().st_size for path in (folder / run_folder.MODEL).iterdir())):
            log_model(self.client, run, folder / run_folder.MODEL, record, _params(record))

    def _upload(self, run_id: str, folder: Path, names: list[str]) -> None:
        for path in filter(Path.exists, (folder / name for name in names)):
            with _short_timeouts(path.stat().st_size):
                self.client.log_artifact(run_id, str(path))

    @_short_timeouts()
    def _end(self, run: Run, status: str, time: int | None, tags: Mapping[str, str]) -> None:
        for name, text in tags.items():
            if text:
                self.client.set_tag(run.info.run_id, name, text)
            elif name in run.data.tags:
                self.client.delete_tag(run.info.run_id, name)
        self.client.set_terminated(run.info.run_id, status, time)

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
