"""A run's record in MLflow."""

import logging
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lexigraph.reporting.store import database_file  # isort: skip  # first: it turns telemetry off

import mlflow
from filelock import FileLock
from mlflow.entities import Metric
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types.schema import Array, ColSpec, DataType, Schema

from lexigraph.errors import UserError
from lexigraph.reporting import run_folder
from lexigraph.runtime import Epoch

SECONDS_BETWEEN_SENDS = 10
_PACKAGE = Path(__file__).parents[1]
# What a served model imports. Our own code travels with the model.
_SERVING_NEEDS = (
    "charset-normalizer", "filelock", "gensim", "mlflow", "msgspec", "numpy", "pandas", "regex",
    "safetensors", "scikit-learn", "scipy", "torch", "torch-geometric", "tqdm", "xxhash",
)  # fmt: skip


class Tracker:
    def __init__(self, run_id: str) -> None:
        self.run_id = run_id
        self._waiting: list[Metric] = []
        self._sent = time.monotonic()

    def tag(self, tags: Mapping[str, Any]) -> None:
        mlflow.set_tags(dict(tags))

    def add_epoch(self, epoch: Epoch) -> None:
        self.add(
            {f"curve/{name}": value for name, value in epoch.items() if name != "epoch"}, int(epoch["epoch"])
        )
        if time.monotonic() - self._sent > SECONDS_BETWEEN_SENDS:
            self.send()

    def add(self, metrics: Mapping[str, float], step: int = 0) -> None:
        self._waiting += [
            Metric(name, value, int(time.time() * 1000), step) for name, value in metrics.items()
        ]

    def send(self) -> None:
        waiting, self._waiting, self._sent = self._waiting, [], time.monotonic()
        mlflow.MlflowClient().log_batch(self.run_id, waiting)

    def keep_files(self, folder: Path, text_columns: list[str]) -> None:
        for name in (run_folder.RECORD, *run_folder.RESULTS):
            if (folder / name).exists():
                mlflow.log_artifact(str(folder / name))
        with warnings.catch_warnings(action="ignore"):
            mlflow.pyfunc.log_model(
                name="model",
                python_model=str(_PACKAGE / "serving.py"),
                artifacts={"model": str(folder / run_folder.MODEL)},
                code_paths=[str(_PACKAGE)],
                signature=_signature(text_columns),
                pip_requirements=[f"{name}=={_release(name)}" for name in _SERVING_NEEDS],
            )


def _release(package: str) -> str:
    return mlflow.__version__ if package == "mlflow" else version(package).partition("+")[0]


def _signature(text_columns: list[str]) -> ModelSignature:
    texts = [ColSpec("string", name) for name in text_columns]
    lists = [ColSpec(Array(DataType.string), name, required=False) for name in ("links", "items")]
    return ModelSignature(
        Schema([*texts, *(column for column in lists if column.name not in text_columns)]),
        Schema([ColSpec("string", "predicted"), ColSpec("double", "confidence")]),
    )


@contextmanager
def tracked(
    uri: str, experiment: str, name: str, tags: Mapping[str, Any], config: Mapping[str, Any]
) -> Iterator[Tracker]:
    """An MLflow run that ends as FINISHED, FAILED or KILLED with the block."""
    for chatty in ("mlflow", "alembic"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    mlflow.set_tracking_uri(uri)
    try:
        run = mlflow.start_run(experiment_id=_experiment_id(uri, experiment), run_name=name)
    except MlflowException as error:
        raise UserError(f"Cannot start a run in MLflow: {error.message[:300]} Check tracking.uri.") from None
    tracker, status = Tracker(run.info.run_id), "FAILED"
    try:
        tracker.tag(tags)
        mlflow.log_params(flattened(config))
        yield tracker
        status = "FINISHED"
    except KeyboardInterrupt:
        status = "KILLED"
        raise
    except Exception as error:
        tracker.tag({"error": str(error)[:2000]})
        raise
    finally:
        tracker.send()
        mlflow.end_run(status)


def _experiment_id(uri: str, name: str) -> str:
    database = database_file(uri)
    if database:
        database.parent.mkdir(parents=True, exist_ok=True)
    # Processes that create one store at the same time crash in its schema migration.
    with FileLock(f"{database}.lock") if database else nullcontext():
        if experiment := mlflow.get_experiment_by_name(name):
            return experiment.experiment_id
        # By default artifacts would go under the working directory, wherever the database is.
        return mlflow.create_experiment(name, (database.parent / "mlruns").as_uri() if database else None)


def flattened(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
