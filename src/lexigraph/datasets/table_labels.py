"""What the cells of a label column mean: a class, several, or no label."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import partial

from lexigraph.core.console import counted
from lexigraph.corpus import NO_LABEL, split_labels, without_point_zero
from lexigraph.datasets.table_columns import Columns
from lexigraph.tables.reader import listed

USUAL = "usual"  # in `missing_labels`, it stands for the placeholders
# Common markers of a missing value, and a spreadsheet's errors, which xlsx gives as empty cells.
_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"}
PLACEHOLDERS = {"N/A", "n/a", "NULL", "null", "nan", "NaN", "<NA>", "\\N", "?", "-", *_ERRORS}
# These can be real classes: NA is North America.
_AMBIGUOUS = {"na", "n.a.", "none", "unknown", "tbd", "unlabelled", "unlabeled"}
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")
_composed = partial(unicodedata.normalize, "NFC")


def tidy_labels(cells: Sequence[str], separator: str | None, columns: Columns) -> tuple[list[str], list[str]]:
    """The cells with one spelling for each class and nothing for "no label", and notes for the user."""
    counts = Counter(cells)
    pieces = {cell: split_labels(cell, separator) for cell in counts}
    missing = _missing(columns.missing_labels, set().union(*pieces.values()))
    dropped: Counter[str] = Counter()
    for cell, count in counts.items():
        labels = [cell] if cell in missing else pieces[cell]  # N/A, where / is the separator
        placeholders = [label for label in labels if without_point_zero(label) in missing or label in missing]
        pieces[cell] = [label for label in labels if label not in placeholders]
        if separator is not None and NO_LABEL in map(
            str.casefold, pieces[cell]
        ):  # any other label outranks it
            pieces[cell] = [label for label in pieces[cell] if label.casefold() != NO_LABEL] or [NO_LABEL]
        dropped.update(dict.fromkeys(placeholders, count))

    notes = []
    if dropped:
        total = counted(dropped.total(), "cell")
        notes.append(f"took {listed(dropped)} to mean no label, in {total} (dataset.missing_labels).")
    classes = set().union(*pieces.values())
    if with_point_zero := sorted(
        name for name in classes if name != (short := without_point_zero(name)) and short in classes
    ):
        notes.append(f"labels {listed(with_point_zero)} also occur without .0, and are the same classes.")
        pieces = {
            cell: list(dict.fromkeys(map(without_point_zero, labels))) for cell, labels in pieces.items()
        }
        classes = set().union(*pieces.values())
    if len({_composed(name) for name in classes}) < len(classes):  # é as one character, and as two
        pieces = {cell: list(dict.fromkeys(map(_composed, labels))) for cell, labels in pieces.items()}
        classes = set().union(*pieces.values())
    notes += _warnings(classes, separator, columns.path_separator)
    tidy = {cell: (separator or "").join(labels) for cell, labels in pieces.items()}
    return [tidy[cell] for cell in cells], notes


def _missing(given: Collection[str], labels: set[str]) -> set[str]:
    usual = PLACEHOLDERS - {"-"} if "+" in labels else PLACEHOLDERS  # beside +, a minus is a class
    return {name for entry in given for name in (usual if entry == USUAL else [entry])}


def _warnings(classes: set[str], separator: str | None, path_separator: str | None) -> list[str]:
    notes = []
    if ambiguous := sorted(name for name in classes if name.casefold() in _AMBIGUOUS):
        notes.append(
            f"kept {listed(ambiguous)} among the classes. A label that means no label "
            f"belongs in 'dataset.missing_labels=[{USUAL},\"{ambiguous[0]}\"]'."
            + f" If none of the labels applies to a row, write {NO_LABEL}."
            * (separator is not None)
        )
    if alike := _look_alikes(classes):
        notes.append(f"labels {listed(alike)} look alike, but are separate classes.")
    for sign in "|;," if separator is None else "":
        if sign != path_separator and (example := _list_of_labels(classes, sign)):
            notes.append(
                f"{listed([example])} is one class. If it is several labels, "
                f"set 'dataset.label_separator=\"{sign}\"'."
            )
    return notes


def _look_alikes(classes: set[str]) -> list[str]:
    """Labels that differ only in case, width, spacing, hidden characters, a final stop or padding zeros."""
    spellings = defaultdict(list)
    for name in sorted(classes):
        plain = "".join(filter(str.isprintable, unicodedata.normalize("NFKC", name).casefold()))
        plain = plain.replace(" ", "").rstrip(".")
        spellings[(float(plain), plain.strip("0.")) if _NUMBER.fullmatch(plain) else plain].append(name)
    return [name for names in spellings.values() if len(names) > 1 for name in names]


def _list_of_labels(classes: set[str], sign: str) -> str | None:
    """A class with `sign` in it, one of whose pieces is also a class or occurs at another position."""
    lists = {name: split_labels(name, sign) for name in sorted(classes) if sign in name}
    places: dict[str, int] = {}
    for name, labels in lists.items():
        for place, label in enumerate(labels):
            if label in classes or places.setdefault(label, place) != place:
                return name
    return None
