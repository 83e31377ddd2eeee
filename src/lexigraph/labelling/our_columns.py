"""The columns that `lexigraph label` adds, and how they are told from a user's own of the same name."""

import re
from typing import Any

from lexigraph.tables.additions import PREFIX, free_name
from lexigraph.tables.reader import Reader, folded

NAMES = (
    *("suggestion", "confidence", "status", "label_next", "predicted", "runner_up"),
    *("words", "nearest_text", "nearest_label", "unfamiliar_group"),
)
FOR_PATHS = "ancestor_confidence"
SHARES = ("confidence", FOR_PATHS)

GIVEN, SUSPECT = "given", "suspect"
ACCEPTED, ANCESTOR, REVIEW, UNFAMILIAR = "accepted", "ancestor", "review", "unfamiliar"
COLOURS = {
    GIVEN: "EDEDED",
    SUSPECT: "F8B9B9",
    ACCEPTED: "C6EFCE",
    ANCESTOR: "CFE5F7",
    REVIEW: "FFEB9C",
    UNFAMILIAR: "E4CCF2",
}

_NAME = re.compile(f"(?:{PREFIX})*({'|'.join([*NAMES, FOR_PATHS])})")
_NUMBER = re.compile(r"[\d.,eE+-]*\s*%?")  # as a spreadsheet may have saved it


def find(table: Reader) -> dict[str, int]:
    """Where an earlier round left each column, if the table is its output.

    Ours start at `suggestion`, right of the user's. One that holds what we never write is the user's.
    """
    named = [(found[1], place) for place, name in enumerate(table.header) if (found := _NAME.fullmatch(name))]
    named.sort(key=lambda pair: -len(table.header[pair[1]]))  # with a prefix, the plain name was taken
    starts = [place for first in ("suggestion", "label_next") for name, place in named if name == first]
    named = [(name, place) for name, place in named if starts and place >= starts[0]]
    if len(named) < 3:
        return {}
    places: dict[str, int] = {}
    has_given = False
    for (name, place), values in zip(named, table.values([place for _, place in named]), strict=True):
        cells = set(map(_text, values)) - {""}
        if name not in places and _fits(name, cells):
            places[name] = place
            has_given |= name == "status" and GIVEN in cells
    return places if has_given or "label_next" in places else {}


def guess_notes(table: Reader, label: str) -> list[str]:
    """For the answers of `predict` and `run`. They are not refused, since a user may have corrected them."""
    name = _NAME.fullmatch(folded(label))
    if not (name and name[1] in ("predicted", "suggestion") and table.has("confidence")):
        return []
    return [
        f"{table.name}: {label!r} looks like a model's own guesses. Each is taken for a true label, "
        "so the results mean nothing unless you have checked them all."
    ]


def headings(names: list[str], header: list[str], places: dict[str, int]) -> dict[str, str]:
    """What each column is called in this table."""
    return {name: header[places[name]] if name in places else free_name(name, header) for name in names}


def _text(value: Any) -> str:
    return "" if value is None or value != value else str(value).strip()


def _fits(name: str, cells: set[str]) -> bool:
    if name == "status":
        return cells <= COLOURS.keys()
    return name not in (*SHARES, "label_next") or all(map(_NUMBER.fullmatch, cells))
