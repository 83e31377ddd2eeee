"""A run's model in MLflow."""

import os
import shutil
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import yaml

from lexigraph.experiments.run import Experiment
from lexigraph.pipeline import Pipeline
from running import QUICK, json_of, tracked_runs

SAVED = Path(__file__).parents[1] / "saved_models"


def answers(uri):
    return mlflow.pyfunc.load_model(uri).predict(pd.DataFrame({"text": ["plum"]}))["confidence"].tolist()


def weights():
    return list(Path().rglob("model/arrays.safetensors"))


def test_a_model_is_stored_once_and_outlives_either_of_its_places(lexigraph, store):
    lexigraph("run", *QUICK, "hydra.run.dir=run")
    (run,) = tracked_runs()
    model = mlflow.get_logged_model(run.outputs.model_outputs[0].model_id)
    assert model.name.startswith("tfidf_lr on demo, seed 0")
    scores = {metric.key: (metric.value, metric.dataset_name) for metric in model.metrics}
    assert scores["test/accuracy"] == (json_of("run/metrics.json")["test/accuracy"], "demo")
    assert (len(weights()), len({path.stat().st_ino for path in weights()})) == (3, 1)
    first = answers(model.model_uri)
    files = Path(mlflow.artifacts.download_artifacts(model.model_uri))
    pins = (files / "requirements.txt").read_text().splitlines()
    assert f"mlflow=={mlflow.__version__}" in pins
    assert yaml.safe_load((files / "conda.yaml").read_text())["dependencies"][-1] == {"pip": pins}

    lexigraph("run", *QUICK, "hydra.run.dir=run", "seed=1")
    second = answers(f"runs:/{json_of('run/run.json')['mlflow_run']}/model")
    shutil.move("run", "kept")
    assert answers(f"runs:/{run.info.run_id}/model") == answers(model.model_uri) == first != second
    shutil.rmtree("mlruns")
    Pipeline.load(Path("kept"))


def test_a_users_files_are_neither_logged_with_the_model_nor_removed_for_it(lexigraph, store, monkeypatch):
    lexigraph("run", *QUICK, "hydra.run.dir=run")
    Path("run/model/private.csv").touch()
    save = Experiment._save

    def save_and_log(experiment, *arguments):
        mlflow.MlflowClient().log_text(experiment.record.mlflow_run, "mine", "model/card.txt")
        save(experiment, *arguments)

    monkeypatch.setattr(Experiment, "_save", save_and_log)
    lexigraph("run", *QUICK, "hydra.run.dir=run")
    assert list(Path().rglob("private.csv")) == [Path("run/model/private.csv")]
    assert [path.read_text() for path in Path("mlruns").rglob("card.txt")] == ["mine"]


def test_a_disk_without_hard_links_gets_one_copy(lexigraph, store, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    lexigraph("run", *QUICK, "hydra.run.dir=run")
    shutil.rmtree("run")
    assert len(weights()) == 1
    assert answers(f"runs:/{tracked_runs()[0].info.run_id}/model")


def test_a_model_logged_by_0_2_0_answers_as_it_did():
    """It keeps the script that it was logged with, and runs it on the lexigraph at hand."""
    mlflow.pyfunc.save_model(
        "logged",
        python_model=str(SAVED / "logged_script_0_2_0.py"),
        artifacts={"model": str(SAVED / "v2" / "stgcn" / "model")},
        pip_requirements=[],
    )
    rows = {"text": ["small plums and mango", "owl heron"], "links": [["r3"], []], "items": [["r3"], []]}
    answer = mlflow.pyfunc.load_model("logged").predict(pd.DataFrame(rows))
    expected = np.array(json_of(SAVED / "v2" / "stgcn" / "expected.json"))
    assert answer["predicted"].tolist() == [["birds", "fruit", "tools"][best] for best in expected.argmax(1)]
    np.testing.assert_allclose(answer["confidence"], expected.max(1), atol=1e-3)
