"""`lexigraph ui`: the MLflow dashboard, on loopback."""

import os
import subprocess
import sys

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.experiments.config import credentials
from lexigraph.experiments.tracking.store import database_file, prepare, store_uri


def ui(uri: str | None, port: int) -> None:
    uri = store_uri(uri)
    if uri.startswith(("http:", "https:")):
        log.info(
            "Your runs are on an MLflow server, which is its own dashboard: open %s", credentials.hidden(uri)
        )
        return
    if database := database_file(uri):
        if not database.exists():
            raise UserError(
                f"{database} does not exist. Start this where you started the runs, or give --uri."
            )
        prepare(database)
    log.info("The dashboard will be at http://127.0.0.1:%d in a few seconds. Ctrl-C stops it.", port)
    server = ["server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    quiet = ["--uvicorn-opts", "--log-level warning"]
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": uri,  # not an argument, since other users can list those
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # ten processes that a dashboard does not need
        "MLFLOW_LOGGING_LEVEL": "ERROR",
    }
    command = [sys.executable, "-m", "mlflow", *server, *quiet]
    if sys.platform == "win32":  # where `execve` would return to the prompt and leave the server behind
        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)
