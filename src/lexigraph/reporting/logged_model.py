"""A saved model, logged to the active MLflow run as a pyfunc model."""

import warnings
from functools import cache
from importlib.metadata import version
from pathlib import Path

import mlflow
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

_PACKAGE = Path(__file__).parents[1]
_SERVING_NEEDS = (
    "charset-normalizer", "filelock", "gensim", "msgspec", "numpy", "pandas", "psutil", "regex",
    "safetensors", "scikit-learn", "scipy", "torch", "tqdm", "xxhash",
)  # fmt: skip


def log_model(folder: Path, text_columns: list[str]) -> None:
    texts = [ColSpec("string", name) for name in text_columns]
    # Lists, but MLflow's Array refuses a request in which only some rows have one.
    lists = [ColSpec(AnyType(), name, False) for name in ("links", "items") if name not in text_columns]
    answer = [ColSpec("string", "predicted"), ColSpec("double", "confidence")]
    with warnings.catch_warnings(action="ignore"):
        mlflow.pyfunc.log_model(
            name="model",
            python_model=str(_PACKAGE / "serving.py"),
            artifacts={"model": str(folder)},
            code_paths=[str(_PACKAGE)],  # no package index has lexigraph, so it travels with the model
            signature=ModelSignature(Schema([*texts, *lists]), Schema([*answer])),
            pip_requirements=_requirements(),
        )


@cache
def _requirements() -> list[str]:
    return [f"{name}=={version(name).partition('+')[0]}" for name in _SERVING_NEEDS]
