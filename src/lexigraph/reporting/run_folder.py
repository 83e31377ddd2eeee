"""The files of a run's folder."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lexigraph.tables.writing import write_table

METRICS = "metrics.json"  # written last: a folder that has it is whole
RECORD = "run.json"
PREDICTIONS = "predictions.csv"
SUSPECTS = "suspect_labels.csv"
HISTORY = "history.csv"
NOISE = "noise.csv"
TOPICS, TOPICS_PICTURE = "topics.csv", "topics.png"
MODEL = "model"

RESULTS = (METRICS, PREDICTIONS, SUSPECTS, HISTORY, NOISE, TOPICS, TOPICS_PICTURE)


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
    status: str = "running"  # then finished, failed or killed
    error: str = ""
    format_version: int = 1

    def write(self, folder: Path, status: str) -> None:
        self.status = status
        write_json(folder / RECORD, asdict(self))


def write_json(path: Path, value: Any) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    partial.replace(path)


def write_rows(path: Path, rows: Sequence[Mapping[str, float]]) -> None:
    write_table(path, {name: np.array([row[name] for row in rows]) for name in rows[0]})
