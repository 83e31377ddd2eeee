"""The files of a run's folder."""

import csv
import errno
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lexigraph.core.errors import UserError
from lexigraph.core.part_files import SUSPECTS, TOPICS, TOPICS_PICTURE
from lexigraph.tables.writing import write_table

METRICS = "metrics.json"  # a folder that has it is complete
RECORD = "run.json"
PREDICTIONS = "predictions.csv"
TEXTS = "texts.csv"  # of the scored rows
LINK_COUNTS = "link_counts.csv"  # of the scored rows
HISTORY = "history.csv"
NOISE = "noise.csv"
MODEL = "model"
HYDRA = ".hydra"
CHECKPOINTS = ".checkpoints"  # while a run is unfinished

# In a sweep's folder
SWEEP, TRIALS, BEST = "sweep.json", "trials.csv", "experiment/best.yaml"
REPORT = "report/report.html"

RESULTS = (METRICS, PREDICTIONS, SUSPECTS, LINK_COUNTS, HISTORY, NOISE, TOPICS, TOPICS_PICTURE)
WRITTEN = (*RESULTS, TEXTS)  # the results may go to any MLflow store, but the texts may not


@dataclass
class Record:
    """What `run.json` holds."""

    name: str
    choices: dict[str, str]  # the option picked from each group
    overrides: list[str]  # as typed
    dataset: str = ""
    config: dict[str, Any] = field(default_factory=dict)  # resolved
    data: dict[str, Any] = field(default_factory=dict)  # its fingerprint, and figures about it
    device: str = ""
    mlflow_run: str = ""
    status: str = "running"  # then finished, failed, killed or skipped
    error: str = ""
    key: str = ""  # a hash of the settings, the data and the code
    attempt: str = ""  # a unique id of this start, here and in MLflow
    text_columns: list[str] = field(default_factory=list)  # that the model reads
    extra_columns: dict[str, str | None] = field(default_factory=dict)  # in use, with their kinds
    format_version: int = 1

    def is_reading(self) -> bool:
        """Whether the run has started, and got no further than reading its data."""
        return bool(self.attempt) and not self.data

    def write(self, folder: Path, status: str) -> None:
        self.status = status
        config = json.loads(json.dumps(self.config), parse_constant=str)  # JSON has no NaN or Infinity
        write_json(folder / RECORD, asdict(self) | {"config": config})

    @classmethod
    def read(cls, folder: Path) -> "Record | None":
        with suppress(msgspec.ValidationError):
            return msgspec.convert(_read_json(folder / RECORD), cls)
        return None


def read_metrics(folder: Path) -> dict[str, float]:
    return _read_json(folder / METRICS)


def holds_results(folder: Path) -> bool:
    record = Record.read(folder)
    return (folder / METRICS).exists() or bool(record and record.status == "finished")


def parent_run(sweep: Path) -> str:
    return _read_json(sweep / SWEEP).get("mlflow_run", "")


def check_writable(path: Path, hint: str = "set hydra.run.dir or hydra.sweep.dir to another place") -> None:
    """Checks `path` or, if it does not exist, its nearest parent that does."""
    nearest = next(place for place in (path, *path.absolute().parents) if os.access(place, os.F_OK))
    if not os.access(nearest, os.W_OK):
        raise UserError(f"{nearest} is read-only. Make it writable, or {hint}.")


@contextmanager
def plain_write_errors(settings: str) -> Iterator[None]:
    """Names the read-only folder behind a refusal to make a file, and the `settings` that avoid it."""
    try:
        yield
    except OSError as error:
        refused = error.errno in (errno.EACCES, errno.EROFS) and error.filename
        if refused and not os.access(error.filename, os.F_OK):
            check_writable(Path(error.filename), f"set {settings} to another place")
        raise


def keep_clear_of(inputs: list[Path], folder: Path) -> None:
    outputs = {(folder / name).resolve() for name in WRITTEN}
    for path in inputs:
        if path.resolve() in outputs:
            raise UserError(f"The run would overwrite its input {path}. Choose another hydra.run.dir.")
    if theirs := foreign_files(folder):
        raise UserError(
            f"The run would overwrite {theirs[0]}, which no run wrote. Choose another hydra.run.dir."
        )
    for path in (folder / MODEL, folder / HYDRA):
        if path.is_symlink() or path.is_file():
            raise UserError(f"{path} is not a plain folder. Remove it, or choose another hydra.run.dir.")


def foreign_files(folder: Path) -> list[Path]:
    """What a run would overwrite in a folder where there has been none."""
    names = () if (folder / RECORD).exists() else (*WRITTEN, MODEL)
    return [folder / name for name in names if (folder / name).exists()]


def _read_json(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return {}


def write_json(path: Path, value: Any) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    partial.replace(path)


def write_rows(path: Path, rows: Sequence[Mapping[str, float]]) -> None:
    write_table(path, {name: np.array([row[name] for row in rows]) for name in rows[0]})


def read_rows(path: Path) -> list[dict[str, float]]:
    """What `write_rows` wrote, if anything."""
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [{name: float(cell or "nan") for name, cell in row.items()} for row in csv.DictReader(file)]
