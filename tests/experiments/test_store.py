"""The project's own store: moved, damaged, read-only or misnamed."""

import errno
import os
import shutil
import socket
from pathlib import Path

import mlflow
import pytest

from lexigraph.experiments.tracking.store import prepare
from running import QUICK, free_port, json_of, tracked_runs


@pytest.fixture
def dashboards(monkeypatch):
    """The stores that `lexigraph ui` has gone on to serve."""
    served = []
    monkeypatch.setattr(os, "execve", lambda _, words, env: served.append(env["MLFLOW_BACKEND_STORE_URI"]))
    return served


@pytest.mark.parametrize(("carry", "command"), [(shutil.move, ["ui"]), (shutil.copytree, ["run", *QUICK])])
@pytest.mark.slow
def test_a_moved_or_copied_store_uses_its_own_files(
    lexigraph, store, dashboards, monkeypatch, carry, command
):
    old, new = Path("old pröject").absolute(), Path("new 100%").absolute()
    old.mkdir()
    shutil.move(store, old)
    monkeypatch.chdir(old)
    lexigraph("run", *QUICK, "hydra.run.dir=run")
    run_id = json_of("run/run.json")["mlflow_run"]
    mlflow.register_model(f"runs:/{run_id}/model", "toy")
    carry(old, new)
    monkeypatch.chdir(new)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    left = sorted(old.rglob("*"))

    lexigraph(*command, *["--port", free_port()] * (command == ["ui"]))
    assert (sorted(old.rglob("*")), old.exists()) == (left, carry is shutil.copytree)
    shutil.rmtree(old, ignore_errors=True)
    mlflow.set_tracking_uri(f"sqlite:///{new}/mlflow.db")
    for run in tracked_runs():
        assert "test/accuracy" in mlflow.artifacts.load_dict(f"runs:/{run.info.run_id}/metrics.json")
    for model in (f"runs:/{run_id}/model", "models:/toy/1"):
        assert Path(mlflow.artifacts.download_artifacts(model, dst_path="got"), "MLmodel").exists()
        shutil.rmtree("got")


def test_a_busy_or_impossible_port_is_named(lexigraph, store, dashboards):
    with (
        socket.create_server(("127.0.0.1", 0)) as busy,
        pytest.raises(SystemExit, match=r"is in use.*--port"),
    ):
        lexigraph("ui", "--port", busy.getsockname()[1])
    with pytest.raises(SystemExit, match="There is no port 70000"):
        lexigraph("ui", "--port", 70000)
    assert not dashboards


def test_files_that_are_kept_elsewhere_stay_there(store, tmp_path):
    client = mlflow.MlflowClient(f"sqlite:///{store}")
    elsewhere = (tmp_path / "disk" / "mlruns").as_uri()
    theirs = client.create_experiment("theirs", elsewhere)
    ours = client.create_experiment("ours", f"{elsewhere}/x/mlruns", {"mlflow.experimentKind": "any"})
    runs = [client.create_run(experiment).info for experiment in (theirs, ours)]
    client.log_text(runs[1].run_id, "left behind", "note.txt")
    prepare(store)
    assert [client.get_run(run.run_id).info.artifact_uri for run in runs] == [
        run.artifact_uri for run in runs
    ]


def test_a_deleted_experiment_is_named_with_the_way_back(lexigraph, store):
    client = mlflow.MlflowClient(f"sqlite:///{store}")
    client.delete_experiment(client.create_experiment("lexigraph"))
    with pytest.raises(
        SystemExit, match=r"lexigraph has been deleted.*experiments restore --experiment-id 1$"
    ):
        lexigraph("run", *QUICK)
    assert not list(Path().glob(".unsent-*"))


@pytest.mark.parametrize("command", [["ui"], ["run", *QUICK]])
@pytest.mark.parametrize("damage", [lambda data: b"oops" * 500, lambda data: data[: len(data) // 2]])
def test_a_damaged_store_is_named_and_left_alone(lexigraph, store, dashboards, command, damage):
    store.write_bytes(damaged := damage(store.read_bytes()))
    with pytest.raises(SystemExit, match=r"mlflow.db is damaged .* rename it to start a new store"):
        lexigraph(*command)
    assert store.read_bytes() == damaged


@pytest.mark.parametrize(
    ("locked", "mend"), [("mlflow.db", "tracking.uri"), (".", "tracking.uri"), ("run", "hydra.run.dir")]
)
def test_a_read_only_place_is_named(lexigraph, store, monkeypatch, locked, mend):
    locked, access = Path(locked).absolute(), os.access
    monkeypatch.setattr(
        os, "access", lambda path, mode: access(path, mode) and (path, mode) != (locked, os.W_OK)
    )
    with pytest.raises(SystemExit, match=f"{locked} is read-only. Make it writable, or .*{mend}"):
        lexigraph("run", *QUICK, "hydra.run.dir=run")


@pytest.mark.parametrize("mend", ["hydra.run.dir", "cache_dir"])
def test_a_folder_that_cannot_be_made_is_explained(lexigraph, store, monkeypatch, mend):
    (locked := Path("locked").absolute()).mkdir()
    access, mkdir = os.access, os.mkdir

    def refusing(path, *arguments):
        if locked in Path(path).absolute().parents:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        mkdir(path, *arguments)

    monkeypatch.setattr(os, "mkdir", refusing)
    monkeypatch.setattr(
        os, "access", lambda path, mode: access(path, mode) and (path, mode) != (locked, os.W_OK)
    )
    with pytest.raises(SystemExit, match=f"{locked} is read-only. Make it writable, or set {mend}"):
        lexigraph("run", *QUICK, f"{mend}=locked/inside")


@pytest.mark.parametrize("uri", ["mlflow.db", "sqlite://mlflow.db"])
def test_a_path_is_not_taken_for_a_uri(lexigraph, dashboards, uri):
    for command in (["ui", "--uri", uri], ["run", *QUICK, f"tracking.uri={uri}"]):
        with pytest.raises(SystemExit, match=r"For a file, write sqlite:///mlflow.db\."):
            lexigraph(*command)
    assert not Path("mlflow.db").exists()
