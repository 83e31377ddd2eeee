"""A saved model, logged to an MLflow run as a pyfunc model. On one disk, its files are stored once."""

import os
import re
import shutil
import tempfile
import warnings
from pathlib import Path

import mlflow
import yaml
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus, Run
from mlflow.models import Model

from lexigraph.core.storage import archive, saved_model
from lexigraph.experiments.tracking.params import params
from lexigraph.experiments.tracking.requirements import requirements
from lexigraph.experiments.tracking.store import local_folder
from lexigraph.reporting.run_folder import Record

_PACKAGE = Path(__file__).parents[2]
_PATH = "model"  # as in runs:/<id>/model
_MODEL_FILES = (saved_model.MANIFEST, archive.TREE, archive.ARRAYS)  # a user may keep others beside them
_UNCHECKED = 'mlflow; python_version < "3"'  # a requirement that applies nowhere


def create_model(client: mlflow.MlflowClient, run: Run, record: Record) -> LoggedModel:
    """The run's model, with no files yet if it is new.

    MLflow finds runs:/<id>/model by the model's name, or else among the run's artifacts. So the model takes
    the run's name only where hard links can put it among those at no cost.
    """
    experiment, run_id = run.info.experiment_id, run.info.run_id
    for earlier in client.search_logged_models([experiment], f"source_run_id = '{run_id}'"):
        if "lexigraph" in earlier.tags or earlier.name == _PATH:  # a user's callback may log others
            return earlier
    artifacts = local_folder(run.info.artifact_uri)
    name = re.sub(r"""[/:.%"']""", "_", run.info.run_name)[:100]  # MLflow refuses these
    tags = {
        key: text for key, text in run.data.tags.items() if key.startswith(("mlflow.source.", "mlflow.user"))
    }
    tags["lexigraph"] = run.data.tags.get("lexigraph", "")
    name = name if artifacts and _takes_links(artifacts) else _PATH
    return client.create_logged_model(experiment, name, run_id, tags, params(record))


def fill_model(
    client: mlflow.MlflowClient, run: Run, model: LoggedModel, folder: Path, record: Record
) -> None:
    """In steps that can be repeated. MLflow's own `log_model` would leave a broken model at each failure."""
    if model.status == LoggedModelStatus.READY:
        return
    if place := local_folder(model.artifact_location):
        shutil.rmtree(place, ignore_errors=True)
        _save(model, folder, record, place)
        if model.name != _PATH and (artifacts := local_folder(run.info.artifact_uri)):
            shutil.copytree(place, artifacts / _PATH, copy_function=_link_or_copy, dirs_exist_ok=True)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            _save(model, folder, record, Path(scratch))
            client.log_model_artifacts(model.model_id, scratch)
    if model.model_id not in [
        output.model_id for output in (run.outputs.model_outputs if run.outputs else [])
    ]:
        client.log_outputs(run.info.run_id, [LoggedModelOutput(model.model_id, 0)])
    client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)


def _save(model: LoggedModel, folder: Path, record: Record, target: Path) -> None:
    """MLflow would copy the saved model, so it gets an empty folder, which is then filled with links."""
    from lexigraph.inference.serving import signature  # imports torch, which the dashboard does without

    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        (empty := Path(scratch, "model")).mkdir()
        mlflow.pyfunc.save_model(
            str(target),
            mlflow_model=Model(
                model.artifact_location,
                model.source_run_id,
                model_uuid=model.model_id,
                model_id=model.model_id,
            ),
            python_model=str(_PACKAGE / "inference" / "logged_script.py"),
            artifacts={"model": str(empty)},
            code_paths=[str(_PACKAGE)],  # no package index has lexigraph, so it travels with the model
            signature=signature(record.text_columns, list(record.extra_columns)),
            pip_requirements=[_UNCHECKED],
        )
    _write_requirements(target, requirements(folder))
    for name in _MODEL_FILES:
        _link_or_copy(folder / name, target / "artifacts" / "model" / name)


def _write_requirements(model: Path, pins: list[str]) -> None:
    """MLflow would check them against the environment they came from, by listing every package's files."""
    (model / "requirements.txt").write_text("\n".join(pins), encoding="utf-8")
    conda = yaml.safe_load((model / "conda.yaml").read_bytes())
    conda["dependencies"] = [
        {"pip": pins} if isinstance(item, dict) else item for item in conda["dependencies"]
    ]
    (model / "conda.yaml").write_text(yaml.safe_dump(conda), encoding="utf-8")


def _link_or_copy(source: str | Path, target: str | Path) -> None:
    """Sharing files is safe because a run replaces its model's files, and never writes into them."""
    Path(target).unlink(missing_ok=True)
    try:
        os.link(os.path.realpath(source), target)
    except OSError:  # on another disk, or on one without hard links
        shutil.copyfile(source, target)


def _takes_links(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            Path(scratch, "file").touch()
            os.link(Path(scratch, "file"), Path(scratch, "link"))
    except OSError:
        return False
    return True
