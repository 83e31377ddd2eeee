"""How much room a table needs on the page, in pixels."""

from collections.abc import Sequence

from lexigraph.reporting.report.document import Cell, ReportTable

_CHARACTER, _PADDING = 9, 18
_SHORT, _LONG = 12, 20  # characters: what a phrase may wrap at, and what a long text or word may
_HALF_PAGE = 450


class Layout:
    def __init__(self, table: ReportTable) -> None:
        columns = zip(zip(table.header, *table.rows, strict=True), table.numeric, strict=True)
        characters = [_characters(heading, cells, numeric) for (heading, *cells), numeric in columns]
        self.columns = [_CHARACTER * count for count in characters]
        self.wraps = [count >= _LONG for count in characters]
        self.width = sum(self.columns) + _PADDING * len(characters)  # with less, each row's cells are stacked
        self.narrow = self.width <= _HALF_PAGE and not any(self.wraps)


def _characters(heading: Cell, cells: Sequence[Cell], numeric: bool) -> int:
    least = min(_longest(str(heading).split()), _SHORT)
    if numeric:
        return max(least, *(len(line) for cell in cells for line in (cell.text, *cell.aside.split())))
    lines = [
        line for cell in cells for line in (cell.prefix, "••" * bool(cell.colour) + cell.text, cell.aside)
    ]
    if _longest(lines) > 2 * _LONG:
        return _LONG
    return max(least, min(_longest(lines), _SHORT), min(_longest(" ".join(lines).split()), _LONG))


def _longest(texts: Sequence[str]) -> int:
    return max(map(len, texts), default=0) + 1  # capitals and bold letters are wider
