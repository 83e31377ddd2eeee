"""Columns to be added to a user's table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lexigraph.tables.reader import folded

PREFIX = "lexigraph_"

Cells = list[Any] | np.ndarray  # a matrix is a column of lists, and NaN or a masked number is an empty cell
Batch = Mapping[str, Cells]


class Heading(str):
    """A cell of a summary that is shown in bold."""


@dataclass
class Additions:
    rows: Sequence[int]  # as the reader numbers them
    columns: Batch
    places: Mapping[str, int] = field(default_factory=dict)  # in the header, of those that replace a column
    # Only a workbook shows these.
    shares: Collection[str] = ()  # the columns to show in per cent
    colours: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # column, then cell, to RRGGBB
    summary: Sequence[Sequence[Any]] = ()  # the rows of a sheet of its own

    def placed(self, first_free: int, offset: int = 0) -> list[int]:
        """Each column's place, where the header starts at `offset` and new columns at `first_free`."""
        free = iter(range(first_free, first_free + len(self.columns)))
        return [self.places[name] + offset if name in self.places else next(free) for name in self.columns]


def as_list(cells: Cells) -> list[Any]:
    return cells.tolist() if isinstance(cells, np.ndarray) else cells


def is_numeric(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf"


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, with the prefix as often as it takes to differ from the user's columns."""
    names = set(map(folded, taken))
    while folded(name) in names:
        name = PREFIX + name
    return name
