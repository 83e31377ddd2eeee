"""What every format provides: a header, and blocks of cells as text."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lexigraph.core.errors import UserError

# Small blocks are faster than large ones: their rows are freed before the garbage collector scans them.
BLOCK_ROWS = 512

RawBlock = tuple[Sequence[int], list[Sequence[Any]]]  # row numbers, and the values of each column


@dataclass
class CellBlock:
    rows: Sequence[int]  # as the user's editor numbers them
    cells: dict[str, list[str]]


def folded(name: str) -> str:
    return name.strip().casefold()


def quoted(cell: str) -> str:
    """A cell as a message shows it."""
    return repr(cell if len(cell) <= 60 else f"{cell[:57]}...")


def listed(names: Collection[str]) -> str:
    shown = ", ".join(map(quoted, list(names)[:30])) or "none"
    return shown if len(names) <= 30 else f"{shown} and {len(names) - 30:,} more"


def cell_text(value: Any) -> str:
    """A typed value as a person would type it: 7.0 is "7", and a missing value is empty."""
    if isinstance(value, float | np.floating):
        if value != value:
            return ""
        return str(int(value)) if value.is_integer() and abs(int(value)) <= 2**53 else str(value)
    if isinstance(value, list | tuple | set | frozenset | dict | np.ndarray):
        raise TypeError("a list or an object")
    return "" if value is None else (value.decode() if isinstance(value, bytes) else str(value)).strip()


class Reader:
    """One table. Columns are found by name, whatever their letter case and surrounding spaces."""

    name: str
    header: list[str]
    header_row = 0  # as the user's editor numbers it; 0 in a format that has no header row
    header_is_data = False
    label_separator: str | None = None  # for a format that itself gives rows several labels
    notes: Sequence[str] = ()

    def _raw_blocks(self, places: list[int], size: int) -> Iterator[RawBlock]:
        raise NotImplementedError

    def has(self, column: str) -> bool:
        return folded(column) in map(folded, self.header)

    def require(self, column: str, hint: str = "Add it") -> str:
        if not self.has(column):
            found = listed([name for name in self.header if name.strip()])
            if self.header_is_data:
                raise UserError(
                    f"{self.name} seems to have no header: row {self.header_row} holds {found}. "
                    f"Add a first row that names the columns, {column!r} among them."
                )
            raise UserError(f"{self.name} has no column {column!r}. Columns found: {found}. {hint}.")
        return column

    def error(self, row: int, problem: str) -> UserError:
        return UserError(f"{self.name}, row {row}: {problem}")

    def blocks(
        self, columns: Iterable[str], size: int = BLOCK_ROWS, joined: Mapping[str, str | None] | None = None
    ) -> Iterator[CellBlock]:
        """At most `size` rows at a time, trimmed. `joined` has the separator of a column of label lists."""
        names = list(dict.fromkeys(columns))
        for rows, values in self._raw_blocks([self._column_index(name) for name in names], size):
            if rows:
                cells = zip(names, values, strict=True)
                yield CellBlock(
                    rows, {name: self._texts(name, raw, rows, joined or {}) for name, raw in cells}
                )

    def row_numbers(self) -> list[int]:
        return [row for rows, _ in self._raw_blocks([0], BLOCK_ROWS) for row in rows]

    def values(self, places: Sequence[int] | None = None) -> list[list[Any]]:
        """Whole columns, as the format holds them: those at `places` in the header, or all."""
        places = range(len(self.header)) if places is None else places
        columns: list[list[Any]] = [[] for _ in places]
        for _, block in self._raw_blocks(list(places), BLOCK_ROWS):
            for column, values in zip(columns, block, strict=True):
                column += values
        return columns

    def _column_index(self, column: str) -> int:
        places = [place for place, name in enumerate(self.header) if folded(name) == folded(column)]
        if len(places) > 1:
            raise UserError(f"{self.name} has {len(places)} columns named {column!r}. Rename all but one.")
        return places[0] if places else self._column_index(self.require(column))

    def _texts(
        self, column: str, values: Sequence[Any], rows: Sequence[int], joined: Mapping[str, str | None]
    ) -> list[str]:
        try:
            return list(map(str.strip, values))
        except TypeError:
            if set(map(type, values)) == {int}:
                return list(map(str, values))
        texts = []
        for row, value in zip(rows, values, strict=True):
            try:
                if column in joined and isinstance(value, list | tuple | set | frozenset | np.ndarray):
                    texts.append(self._label_list(value, joined[column], row))
                else:
                    texts.append(cell_text(value))
            except (TypeError, UnicodeDecodeError):
                raise self.error(row, f"{column!r} holds nested or binary data. Make it text.") from None
        return texts

    def _label_list(self, values: Collection[Any], separator: str | None, row: int) -> str:
        if separator is None:
            raise self.error(row, "the label is a list. For several labels a row, set label_separator='|'.")
        labels = list(map(cell_text, values))
        for label in labels:
            if separator in label:
                raise self.error(row, f"{quoted(label)} contains {separator!r}. Set another label_separator.")
        return separator.join(sorted(labels) if isinstance(values, set | frozenset) else labels)
