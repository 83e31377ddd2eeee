import pytest

from lexigraph.core.errors import UserError
from lexigraph.experiments.config import credentials


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    monkeypatch.setattr("os.environ", {})


@pytest.mark.parametrize(
    ("uri", "masked"),
    [
        ("http://ann:s3cret@127.0.0.1:5000", "http://ann:***@127.0.0.1:5000"),
        ("postgresql+psycopg://ann:p@ss/w:rd@db/runs", "postgresql+psycopg://ann:***@db/runs"),
        ("https://t0ken@host/mlflow", "https://***@host/mlflow"),
        (
            "postgresql://db/runs?user=ann&password=s3cret&x=1",
            "postgresql://db/runs?user=ann&password=***&x=1",
        ),
        ("postgresql://ann@db/runs", "postgresql://ann@db/runs"),
        ("sqlite:///C:/me@work/mlflow.db", "sqlite:///C:/me@work/mlflow.db"),
    ],
)
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_password_leaves_the_arguments_and_comes_back(uri, masked, quote):
    arguments = credentials.take_from(["seed=1", f"tracking.uri={quote}{uri}{quote}"])
    assert arguments == ["seed=1", f"tracking.uri={quote}{masked}{quote}"]
    assert credentials.restored(masked) == uri


def test_an_interpolated_password_is_left_for_hydra_to_resolve():
    arguments = ["tracking.uri='http://ann:${oc.env:PASSWORD}@127.0.0.1:5000'"]
    assert credentials.take_from(arguments) == arguments


def test_a_stored_uri_asks_for_its_password():
    with pytest.raises(UserError, match="Give it again"):
        credentials.restored("http://ann:***@127.0.0.1:5000")
