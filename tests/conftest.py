import tarfile
from pathlib import Path

import pytest
import torch

SHARED = Path(__file__).parents[2] / "shared" / "data"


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
