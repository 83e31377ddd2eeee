"""The folder of an evaluation. It replaces an earlier evaluation there, and nothing else."""

import json
import os
from itertools import count
from pathlib import Path

from lexigraph.core.errors import UserError
from lexigraph.core.storage import archive
from lexigraph.core.storage.saved_model import MANIFEST
from lexigraph.reporting import run_folder

HOME = Path("evaluations")
RECORD = "evaluation.json"  # what was scored on what; it also marks the folder as an evaluation's
CLASSES = "classes.csv"

_REPORT = ("report.html", "report.md", "report.tex", "tables", "figures")
_WRITTEN = (RECORD, run_folder.METRICS, run_folder.PREDICTIONS, CLASSES, *_REPORT)
_OF_RUNS = (run_folder.RECORD, run_folder.HYDRA, run_folder.SWEEP, f"{run_folder.MODEL}/{MANIFEST}")
_MEND = "Choose another --output."


def check_output(output: Path | None, inputs: list[Path]) -> None:
    folder = output or HOME
    for place in folder.resolve(), *folder.resolve().parents:
        if place.is_file():
            raise UserError(f"{place} is a file, and an evaluation needs a folder. {_MEND}")
        if (place / MANIFEST).is_file() and (place / archive.ARRAYS).is_file():
            raise UserError(f"{place} is a saved model's folder. {_MEND}")
    run_folder.check_writable(folder, "choose another --output")
    if output is None:
        return
    if any((output / name).exists() for name in _OF_RUNS):
        raise UserError(f"{output} holds a run, whose own results must stay as they are. {_MEND}")
    written = [output / name for name in _WRITTEN if os.path.lexists(output / name)]
    if written and not _is_ours(output):
        raise UserError(f"{written[0]} exists, and no evaluation wrote it. {_MEND}")
    for path in inputs:
        if any(path.resolve().is_relative_to(place.resolve()) for place in written):
            raise UserError(f"The evaluation would overwrite its input {path}. {_MEND}")


def new_folder(table: Path) -> Path:
    """evaluations/NAME, or else the next free NAME-2, NAME-3..."""
    HOME.mkdir(exist_ok=True)
    name, numbers = table.resolve().name.lstrip(".").partition(".")[0], count(2)
    folder = HOME / name
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            folder = HOME / f"{name}-{next(numbers)}"
        else:
            return folder


def _is_ours(folder: Path) -> bool:
    try:
        return json.loads((folder / RECORD).read_bytes()).keys() >= {"model", "table", "target_accuracy"}
    except (OSError, ValueError, AttributeError):
        return False
