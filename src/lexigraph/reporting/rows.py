"""A run's files with a line for each row: its predictions, and the texts and links of its scored rows."""

from pathlib import Path

import pandas as pd

from lexigraph.core.metrics import matches
from lexigraph.reporting import run_folder
from lexigraph.tables.formulas import unguard


def read_predictions(folder: Path) -> pd.DataFrame:
    """`id`, `split`, `label`, `predicted` and `confidence` of every row, test rows included."""
    table = _read(folder / run_folder.PREDICTIONS, ["id", "split", "label", "predicted"], ["confidence"])
    for name in ("label", "predicted"):
        table[name] = table[name].astype("category").map(unguard)
    return table


def scored_rows(predictions: pd.DataFrame, split: str, separator: str | None) -> pd.DataFrame:
    """One split's rows, with `right`: whether the whole set of labels is."""
    rows = predictions[predictions["split"] == split]
    right = matches(rows["label"].tolist(), rows["predicted"].tolist(), separator) if len(rows) else False
    return rows.assign(id=rows["id"].map(unguard), right=right)


def read_texts(folder: Path) -> dict[str, str]:
    """By id. Empty if the run kept none."""
    if not (folder / run_folder.TEXTS).exists():
        return {}
    table = _read(folder / run_folder.TEXTS, ["id", "text"], [])
    return dict(zip(*(map(unguard, table[name].tolist()) for name in ("id", "text")), strict=True))


def read_link_counts(folder: Path) -> dict[str, float]:
    """By id. Empty if the data has no links."""
    if not (folder / run_folder.LINK_COUNTS).exists():
        return {}
    table = _read(folder / run_folder.LINK_COUNTS, ["id"], ["links"])
    return dict(zip(map(unguard, table["id"].tolist()), table["links"].tolist(), strict=True))


def _read(path: Path, words: list[str], numbers: list[str]) -> pd.DataFrame:
    types = dict.fromkeys(words, "str") | dict.fromkeys(numbers, "float64")
    return pd.read_csv(path, dtype=types, usecols=list(types), keep_default_na=False)
