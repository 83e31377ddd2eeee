"""Finds the runs and searches under some folders, and lists the unfinished or damaged ones."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from lexigraph.core.errors import UserError
from lexigraph.reporting import run_folder
from lexigraph.reporting.report.run import Run
from lexigraph.reporting.run_folder import TRIALS, Record
from lexigraph.reporting.texts import WITHHELD_CAUSE

_MLFLOW_FOLDERS = ("mlruns", "mlartifacts")  # they hold copies of runs
_CAUSES = {"running": "It has not finished: it is still running, or its process was ended without warning."}


@dataclass
class Problem:
    folder: Path
    name: str
    status: str
    cause: str


@dataclass
class Found:
    root: Path
    runs: list[Run] = field(default_factory=list)  # finished, and not part of a search
    searches: dict[Path, pd.DataFrame] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def place(self, folder: Path) -> str:
        return folder.name if folder == self.root else str(folder.relative_to(self.root))


def find(folders: Sequence[Path], texts: bool = True) -> Found:
    """Without `texts`, no cause of a failure quotes the data."""
    for folder in folders:
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder. Name a run's or a sweep's, such as multirun/.")
    roots = [Path(os.path.normpath(folder.absolute())) for folder in folders]
    found = Found(Path(os.path.commonpath(roots)))
    for folder, names in _walk(roots):
        try:
            if TRIALS in names:
                found.searches[folder] = _trials(folder / TRIALS)
            elif names & {run_folder.RECORD, ".hydra"} or names >= {run_folder.METRICS, run_folder.MODEL}:
                _add_run(found, folder, texts)
        except KeyError as error:
            found.problems.append(Problem(folder, "", "damaged", f"Its files lack the entry {error}."))
        except (OSError, ValueError, TypeError, AttributeError) as error:
            found.problems.append(Problem(folder, "", "damaged", str(error)))
    if not (found.runs or found.searches or found.problems):
        raise UserError(
            f"There is no run in {', '.join(map(str, folders))}: no folder there has a {run_folder.RECORD}. "
            "Name one that `lexigraph run` wrote, such as outputs/ or multirun/."
        )
    found.runs = [run for run in found.runs if found.searches.keys().isdisjoint(run.folder.parents)]
    return found


def _walk(roots: list[Path]) -> Iterator[tuple[Path, set[str]]]:
    """Each folder with the names in it, once however many paths or links lead there."""
    seen: set[Path] = set()
    for root in sorted(roots):
        for place, children, files in os.walk(root, followlinks=True):
            if (real := Path(place).resolve()) in seen:
                children.clear()
                continue
            seen.add(real)
            yield Path(place), {*children, *files}
            children[:] = sorted(name for name in children if name[0] != "." and name not in _MLFLOW_FOLDERS)


def _add_run(found: Found, folder: Path, texts: bool) -> None:
    record: Record = _json(folder / run_folder.RECORD, Record)
    if record.format_version > Record.format_version:
        raise ValueError("A newer lexigraph wrote it. Upgrade to read it.")
    if record.status == "finished":
        found.runs.append(Run(folder, record, _json(folder / run_folder.METRICS, dict[str, float])))
    else:
        cause = record.error or _CAUSES.get(record.status, "No cause was recorded.")
        if not texts and record.error and record.is_reading():
            cause = WITHHELD_CAUSE
        found.problems.append(Problem(folder, record.name, record.status, cause))


def _json(path: Path, shape: Any) -> Any:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), shape)  # msgspec's own parser refuses NaN
    except FileNotFoundError:
        raise ValueError(f"{path.name} is missing.") from None
    except ValueError as error:
        raise ValueError(f"{path.name} cannot be read: {error}") from None


def _trials(path: Path) -> pd.DataFrame:
    """`trial` and the metric are numbers, and the settings stay as they were written."""
    try:
        trials = pd.read_csv(path, dtype=str, keep_default_na=False)
        if list(trials.columns[:2]) != ["trial", "state"] or len(trials.columns) < 3:
            raise ValueError("its columns must be trial, state, the metric, and the settings.")
        metric = trials.columns[2]
        trials[metric] = pd.to_numeric(trials[metric], errors="coerce")
        return trials.astype({"trial": int}).sort_values("trial")
    except ValueError as error:
        raise ValueError(f"{path.name} cannot be read: {error}") from None
