"""A saved model, logged to an MLflow run as a pyfunc model."""

import tempfile
import warnings
from pathlib import Path

import mlflow
from mlflow.entities import LoggedModelOutput, LoggedModelStatus, Run
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from lexigraph.experiments.tracking.requirements import requirements
from lexigraph.reporting.run_folder import Record

_PACKAGE = Path(__file__).parents[2]
_NAME = "model"


def log_model(
    client: mlflow.MlflowClient, run: Run, folder: Path, record: Record, params: dict[str, str]
) -> None:
    """In steps that can be repeated. MLflow's own `log_model` would leave a broken model at each failure."""
    experiment, run_id = run.info.experiment_id, run.info.run_id
    earlier = client.search_logged_models([experiment], f"source_run_id = '{run_id}' AND name = '{_NAME}'")
    model = earlier[0] if earlier else client.create_logged_model(experiment, _NAME, run_id, params=params)
    if model.status == LoggedModelStatus.READY:
        return
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        mlflow.pyfunc.save_model(
            scratch,
            mlflow_model=Model(
                model.artifact_location, run_id, model_uuid=model.model_id, model_id=model.model_id
            ),
            python_model=str(_PACKAGE / "inference" / "logged_script.py"),
            artifacts={"model": str(folder)},
            code_paths=[str(_PACKAGE)],  # no package index has lexigraph, so it travels with the model
            signature=_signature(record.text_columns, list(record.extra_columns)),
            pip_requirements=requirements(folder),
        )
        client.log_model_artifacts(model.model_id, scratch)
    if not (run.outputs and run.outputs.model_outputs):
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
    client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)


def _signature(text_columns: list[str], extra_columns: list[str]) -> ModelSignature:
    texts = [ColSpec("string", name) for name in text_columns]
    extras = [ColSpec(AnyType(), name) for name in extra_columns]  # text, a number or null
    # Lists, but MLflow's Array refuses a request in which only some rows have one.
    lists = [
        ColSpec(AnyType(), name, False)
        for name in ("links", "items")
        if name not in text_columns + extra_columns
    ]
    answer = [ColSpec("string", "predicted"), ColSpec("double", "confidence")]
    return ModelSignature(Schema([*texts, *extras, *lists]), Schema([*answer]))
