"""A run's record in MLflow. Once a run has started, losing the store does not stop it."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from lexigraph.reporting.store import database_file  # isort: skip  # first: it turns telemetry off

import mlflow
from filelock import FileLock
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from lexigraph.console import log
from lexigraph.errors import UserError
from lexigraph.reporting.logged_model import log_model

SECONDS_BETWEEN_SENDS = 10


class Tracker:
    """Gathers tags, parameters and metrics, and sends them in batches."""

    def __init__(self, run_id: str) -> None:
        self.run_id = run_id  # empty if the store has been out of reach from the start
        self._reachable = bool(run_id)
        self._waiting: dict[str, Any] = {"metrics": [], "params": [], "tags": []}
        self._sent = time.monotonic()

    def tag(self, tags: Mapping[str, Any]) -> None:
        self._waiting["tags"] += [RunTag(name, str(value)) for name, value in tags.items()]

    def add_settings(self, settings: Mapping[str, Any]) -> None:
        self._waiting["params"] += [Param(name, str(value)[:6000]) for name, value in settings.items()]

    def add(self, metrics: Mapping[str, float], step: int = 0) -> None:
        now = int(time.time() * 1000)
        self._waiting["metrics"] += [Metric(name, value, now, step) for name, value in metrics.items()]

    def add_epoch(self, epoch: Mapping[str, float]) -> None:
        self.add(
            {f"curve/{name}": value for name, value in epoch.items() if name != "epoch"}, int(epoch["epoch"])
        )
        if time.monotonic() - self._sent > SECONDS_BETWEEN_SENDS:
            self.send()

    def send(self) -> None:
        waiting, self._waiting = self._waiting, {kind: [] for kind in self._waiting}
        self._try(lambda: mlflow.MlflowClient().log_batch(self.run_id, **waiting))
        self._sent = time.monotonic()

    def keep_files(self, paths: Iterable[Path]) -> None:
        for path in filter(Path.exists, paths):
            self._try(partial(mlflow.log_artifact, str(path)))

    def keep_json(self, name: str, value: dict[str, Any]) -> None:
        self._try(lambda: mlflow.log_dict(value, name))

    def keep_model(self, folder: Path, text_columns: list[str]) -> None:
        self._try(lambda: log_model(folder, text_columns))

    def mark_killed(self, run_id: str) -> None:
        """For a run whose process had no chance to."""
        if run_id and self._reachable:
            with suppress(MlflowException):  # it may belong to another store
                mlflow.MlflowClient().set_terminated(run_id, "KILLED")

    def end(self, status: str) -> None:
        self.send()
        with suppress(MlflowException):  # also when it was lost, so that the next job starts clean
            mlflow.end_run(status)

    def _try(self, call: Callable[[], object]) -> None:
        try:
            if self._reachable:
                call()
        except MlflowException as error:
            self._reachable = False
            log.warning("MLflow no longer answers, so the rest goes to the folder only: %s", _cause(error))


@contextmanager
def tracked(uri: str, experiment: str, name: str, parent: str = "", resume: str = "") -> Iterator[Tracker]:
    """An MLflow run that ends as FINISHED, FAILED or KILLED with the block."""
    for chatty in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    mlflow.set_tracking_uri(uri)
    try:
        tracker = Tracker(_start(uri, experiment, name, parent, resume))
    except MlflowException as error:
        if not parent:
            raise UserError(f"Cannot start a run in MLflow. Check tracking.uri: {_cause(error)}") from None
        log.warning("MLflow no longer answers, so this job goes to its folder only: %s", _cause(error))
        tracker = Tracker("")
    status = "KILLED"
    try:
        yield tracker
        status = "FINISHED"
    except Exception as error:
        status = "FAILED"
        tracker.tag({"error": str(error)[:2000]})
        raise
    finally:
        tracker.end(status)


def _start(uri: str, experiment: str, name: str, parent: str, resume: str) -> str:
    experiment_id = _experiment_id(uri, experiment)
    if resume:
        with suppress(MlflowException):  # it may belong to another store
            return mlflow.start_run(resume, nested=True).info.run_id
    tags = {"mlflow.parentRunId": parent} if parent else {}
    run = mlflow.MlflowClient().create_run(experiment_id, tags=tags, run_name=name)
    return mlflow.start_run(run.info.run_id, nested=True).info.run_id


def _experiment_id(uri: str, name: str) -> str:
    database = database_file(uri)
    if database:
        database.parent.mkdir(parents=True, exist_ok=True)
    # Processes that create one store at the same time crash in its schema migration.
    with FileLock(f"{database}.lock") if database else nullcontext():
        if experiment := mlflow.get_experiment_by_name(name):
            return experiment.experiment_id
        # By default artifacts would go under the working directory, wherever the database is.
        artifacts = (database.parent / "mlruns").as_uri() if database else None
        # Without this tag the dashboard opens on its view for language-model traces.
        return mlflow.create_experiment(
            name, artifacts, {"mlflow.experimentKind": "custom_model_development"}
        )


def _cause(error: MlflowException) -> str:
    return str(error.message).splitlines()[0][:200]
