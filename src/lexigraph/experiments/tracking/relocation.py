"""MLflow records absolute paths. These are updated when a store has moved together with its `mlruns/`."""

import os
import re
import sqlite3
from collections import defaultdict
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

ARTIFACTS = "mlruns"
# lexigraph's experiments have this tag. Without it the dashboard opens on language-model traces.
KIND = "mlflow.experimentKind"

_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_ARTIFACT_PATH = re.compile(rf"((?:file:|/).*/{ARTIFACTS})(?:/(.*))?")  # a root, and a path under it
_TAGGED = "SELECT artifact_location FROM experiments JOIN experiment_tags USING (experiment_id) WHERE key = ?"


def follow_move(database: sqlite3.Connection, folder: Path) -> None:
    """`folder` is where the database is now. Files that a user keeps elsewhere stay where they are."""
    here = folder / ARTIFACTS
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    if "experiment_tags" not in tables:
        return
    columns = [(table, column) for table, column in _COLUMNS if table in tables]
    contents: dict[str, list[str]] = defaultdict(list)
    for table, column in columns:
        elsewhere = f"SELECT {column} FROM {table} WHERE instr({column} || '/', ?) != 1"
        for (place,) in database.execute(elsewhere, [f"{here.as_uri()}/"]):
            if found := _ARTIFACT_PATH.fullmatch(place):
                contents[found[1]] += [found[2]] if found[2] and table != "experiments" else []
    ours = {place for (place,) in database.execute(_TAGGED, [KIND])}

    def has_moved(root: str) -> bool:
        there = Path(url2pathname(urlsplit(root).path) if root.startswith("file:") else root)
        if there == here:
            return False
        # The names are random ids, so finding one here is proof.
        return _has_any(here, contents[root]) or (root in ours and not _has_any(there, contents[root]))

    with database:  # one transaction
        for root in filter(has_moved, contents):
            for table, column in columns:
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column} || '/', :old || '/') = 1",
                    {"new": here.as_uri(), "old": root},
                )


def _has_any(root: Path, names: list[str]) -> bool:
    return any(os.access(root / name, os.F_OK) for name in names)
