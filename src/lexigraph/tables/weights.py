"""A column of weights or counts, as numbers."""

import math
import re
from array import array

import numpy as np

from lexigraph.core.errors import UserError
from lexigraph.tables.delimited import DelimitedReader
from lexigraph.tables.reader import CellBlock, Reader, quoted

MAX_WEIGHT = 1e30  # sums of weights must fit float32

_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


class Weights:
    def __init__(self, table: Reader) -> None:
        self._table = table
        self._values = array("f")
        # Among whole numbers, 1.500 may be fifteen hundred, unless another cell is clearly a decimal.
        self._point_is_decimal = not isinstance(table, DelimitedReader)
        self._has_whole_numbers = False
        self._ambiguity: UserError | None = None

    def extend(self, block: CellBlock, column: str) -> None:
        cells = block.cells[column]

        def error(cell: str, problem: str) -> UserError:
            return self._table.error(block.rows[cells.index(cell)], f"{column} {quoted(cell)} {problem}.")

        values = {cell: _number(cell) for cell in dict.fromkeys(cells)}
        for cell, value in values.items():
            if not 0 <= value <= MAX_WEIGHT:
                cause = "is negative" if value < 0 else "is too large" if value > 0 else "is not a number"
                raise error(cell, f"{cause}. Write a number of 0 or more, such as 1200 or 0.5")
            if "." not in cell:
                self._has_whole_numbers = True
            elif self._point_is_decimal or not _MAYBE_THOUSANDS.fullmatch(cell):
                self._point_is_decimal = True
            elif not self._ambiguity:
                self._ambiguity = error(cell, f"is ambiguous. Write {cell.replace('.', '')} or {cell}0")
        self._values.fromlist(list(map(values.__getitem__, cells)))

    def finish(self) -> np.ndarray | None:
        """All the weights, or None if none differs from 1."""
        if self._ambiguity and self._has_whole_numbers and not self._point_is_decimal:
            raise self._ambiguity
        values = np.asarray(self._values)
        return values if (values != 1).any() else None


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan
