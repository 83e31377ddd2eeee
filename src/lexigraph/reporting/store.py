"""Where MLflow keeps a project's runs."""

import os
from pathlib import Path

# Read when MLflow is imported, here and in the servers that we start.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# MLflow's own retries would hold a run up for minutes when a server has gone.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")

_SQLITE = "sqlite:///"


def store_uri(setting: str | None) -> str:
    return setting or os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}{Path.cwd() / 'mlflow.db'}"


def database_file(uri: str) -> Path | None:
    return Path(uri.removeprefix(_SQLITE)).absolute() if uri.startswith(_SQLITE) else None
