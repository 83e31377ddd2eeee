"""`lexigraph ui`: the MLflow dashboard, on loopback."""

import os
import sys

from lexigraph.console import log
from lexigraph.errors import UserError
from lexigraph.reporting.store import database_file, store_uri


def ui(uri: str | None, port: int) -> None:
    uri = store_uri(uri)
    if uri.startswith(("http:", "https:")):
        log.info("Your runs are on an MLflow server, which is its own dashboard: open %s", uri)
        return
    if (database := database_file(uri)) and not database.exists():
        raise UserError(f"{database} does not exist. Start this where you started the runs, or give --uri.")
    log.info("The dashboard will be at http://127.0.0.1:%d in a few seconds. Ctrl-C stops it.", port)
    server = [
        "server",
        "--backend-store-uri",
        uri,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    quiet = ["--uvicorn-opts", "--log-level warning"]
    # The job runner adds ten processes that a dashboard does not need.
    environment = os.environ | {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_LOGGING_LEVEL": "ERROR",
    }
    os.execve(sys.executable, [sys.executable, "-m", "mlflow", *server, *quiet], environment)
