"""`lexigraph ui`: the MLflow dashboard, on loopback."""

import errno
import os
import socket
import subprocess
import sys

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.core.startup import importing
from lexigraph.experiments.tracking.addresses import listed, server_address
from lexigraph.experiments.tracking.store import cause, database_file, prepare, store_uri

HOST = "127.0.0.1"


def ui(uri: str | None, port: int) -> None:
    uri = store_uri(uri)
    if address := server_address(uri):
        log.info("%s", listed("Your MLflow server is its own dashboard.", address, _pages(uri)))
        return
    if database := database_file(uri):
        if not database.exists():
            raise UserError(
                f"{database} does not exist. Start this where you started the runs, or give --uri."
            )
        prepare(database)
    _check_port(port)
    heading = "The dashboard will be up in a few seconds. Ctrl-C stops it."
    log.info("%s", listed(heading, f"http://{HOST}:{port}", _pages(uri)))
    server = ["server", "--host", HOST, "--port", str(port), "--workers", "1"]
    quiet = ["--uvicorn-opts", "--log-level warning"]
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": uri,  # not an argument, since other users can list those
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # ten processes that a dashboard does not need
        "MLFLOW_LOGGING_LEVEL": "ERROR",
        "PYTHONWARNINGS": "ignore",  # MLflow's deprecations would bury the address
    }
    command = [sys.executable, "-m", "mlflow", *server, *quiet]
    if sys.platform == "win32":  # where `execve` would return to the prompt and leave the server behind
        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)


def _pages(uri: str) -> dict[str, str]:
    with importing():
        from lexigraph.experiments.tracking.publishing import Publisher

    try:
        return Publisher(uri).front_pages()
    except Exception as error:
        raise UserError(f"Cannot list the runs. {cause(error, uri)}") from None


def _check_port(port: int) -> None:
    if port > 65535:
        raise UserError(f"There is no port {port}. Give --port a number from 1024 to 65535.")
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        problem = f"cannot be opened ({os.strerror(error.errno or 0)})"
        if error.errno == errno.EADDRINUSE:
            problem = "is in use, perhaps by an earlier `lexigraph ui`"
        raise UserError(f"Port {port} {problem}. Give another --port, from 1024 to 65535.") from None
