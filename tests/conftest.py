import gc
import shutil
import signal
import sys
import tarfile
from pathlib import Path

import pytest
import torch

from lexigraph.cli import main
from lexigraph.core.console import log

SHARED = Path(__file__).parents[2] / "shared" / "data"


def pytest_collection_finish():
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def frozen_imports():
    """Each fit ends with a garbage collection, which would spend half a second on the libraries' objects."""
    modules = len(sys.modules)
    yield
    if len(sys.modules) > modules + 50:
        pytest_collection_finish()


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the public data is not beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def data_dir(shared, tmp_path_factory):
    """A `data_dir` that holds the hybrid paper's five datasets."""
    folder = tmp_path_factory.mktemp("data")
    with tarfile.open(shared / "text_gcn" / "text_gcn.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    """Runs write their store, cache and outputs under the working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    return torch.device(request.param)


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
    import mlflow

    database = tmp_path_factory.mktemp("store") / "mlflow.db"
    mlflow.MlflowClient(f"sqlite:///{database}").search_experiments()
    return database


@pytest.fixture
def store(empty_store, tmp_path):
    """The project's mlflow.db, copied because creating one takes a second."""
    return shutil.copy(empty_store, tmp_path / "mlflow.db")
