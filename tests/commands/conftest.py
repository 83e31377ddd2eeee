import shutil
import signal
import sys

import mlflow
import pytest

from lexigraph.cli import main
from lexigraph.console import log


@pytest.fixture
def lexigraph(monkeypatch):
    """Runs the command line in this process."""
    monkeypatch.setattr(sys, "argv", ["lexigraph"])
    for name in ("handlers", "propagate"):
        monkeypatch.setattr(log, name, getattr(log, name))
    handler = signal.getsignal(signal.SIGTERM)
    yield lambda *arguments: main(list(map(str, arguments)))
    signal.signal(signal.SIGTERM, handler)
    log.setLevel(0)


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    database = tmp_path_factory.mktemp("store") / "mlflow.db"
    mlflow.MlflowClient(f"sqlite:///{database}").search_experiments()
    return database


@pytest.fixture
def store(empty_store, tmp_path):
    """The project's mlflow.db, copied because creating one takes a second."""
    return shutil.copy(empty_store, tmp_path / "mlflow.db")
