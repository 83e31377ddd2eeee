"""Where MLflow keeps a project's runs, and what can be wrong with that place."""

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from lexigraph.core.errors import UserError
from lexigraph.experiments.config import credentials
from lexigraph.experiments.tracking.relocation import ARTIFACTS, follow_move
from lexigraph.reporting.run_folder import check_writable

# Read when MLflow is imported, here and in the servers that we start.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"  # the URL would hold the password
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")

_SQLITE = "sqlite:///"
_DAMAGE = ("file is not a database", "database disk image is malformed", "malformed database schema")


def store_uri(setting: str | None) -> str:
    uri = setting or os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}{Path.cwd() / 'mlflow.db'}"
    if not re.match(r"sqlite:///|(?!sqlite:)[\w+.-]+://|databricks|file:|arn:", uri):
        raise UserError(
            f"{credentials.hidden(uri)} is not the URI of an MLflow store. For a file, write "
            f"{_SQLITE}{credentials.hidden(uri).removeprefix('sqlite://')}. For a server, write http://HOST:PORT."
        )
    return credentials.restored(uri)


def database_file(uri: str) -> Path | None:
    return Path(uri.removeprefix(_SQLITE).partition("?")[0]).absolute() if uri.startswith(_SQLITE) else None


def store_name(uri: str) -> str:
    """Holds no password, and stays the same when the project moves."""
    database = database_file(uri)
    return within_project(database) if database else credentials.hidden(uri).rstrip("/")


def local_folder(location: str) -> Path | None:
    """Where artifacts are, unless a server or a bucket keeps them."""
    if location.startswith("file:"):
        return Path(url2pathname(urlsplit(location).path))
    return Path(location) if Path(location).is_absolute() else None


def may_hold_texts(setting: bool | None, uri: str, artifacts: str) -> bool:
    """`setting` is tracking.texts. A server counts as remote even on loopback, which may be a tunnel."""
    is_local = uri.startswith((_SQLITE, "file:")) and local_folder(artifacts) is not None
    return is_local if setting is None else setting is True


def within_project(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def check_store_writable(database: Path) -> None:
    """MLflow would retry for minutes, and then name no cause."""
    for path in (database.parent, database, database.parent / ARTIFACTS):
        check_writable(path, f"keep MLflow's store elsewhere with tracking.uri={_SQLITE}PATH/mlflow.db")


def prepare(database: Path) -> None:
    """Checks that the database opens, and updates its paths if it has moved."""
    try:
        with closing(sqlite3.connect(database, timeout=30)) as connection:
            follow_move(connection, database.parent)
    except sqlite3.Error as error:
        if "readonly" in str(error):
            check_store_writable(database)
        raise UserError(cause(error, f"{_SQLITE}{database}")) from None


def cause(error: BaseException, uri: str) -> str:
    """One line on why the store failed, with the fix where it is known."""
    if isinstance(error, UserError):
        return str(error)
    text = credentials.hidden(str(error)).strip() or type(error).__name__
    if (database := database_file(uri)) and (sign := next((sign for sign in _DAMAGE if sign in text), "")):
        return (
            f"{database} is damaged ({sign}). Put back a copy of it, or rename it to start a new store. "
            "The runs' folders do not depend on it."
        )
    if is_outage(error):
        return f"{store_name(uri)} does not answer. Check that its server is up, and check tracking.uri."
    return f"{store_name(uri)} failed: {text.splitlines()[0][:400]}"


def is_outage(error: BaseException) -> bool:
    """Whether trying again may help. MLflow keeps only the text of the underlying errors."""
    signs = (
        r"timed out|timeout exception|Failed to establish|Failed to resolve|Connection (aborted|broken|re)"
        r"|database is locked|\b(429|50[234]) (error|Server Error|Client Error|!= 200)"
    )
    return bool(re.search(signs, str(error)))
