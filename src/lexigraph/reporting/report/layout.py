"""How much room a table needs on the page, in pixels."""

from collections.abc import Sequence

from lexigraph.reporting.report.document import Cell, ReportTable

_CHARACTER, _PADDING = 9, 18
_LONGEST_WORD, _LONGEST_LINE = 12, 20  # characters: longer headings and texts may wrap
_HALF_PAGE = 450


class Layout:
    def __init__(self, table: ReportTable) -> None:
        columns = zip(zip(table.header, *table.rows, strict=True), table.numeric, strict=True)
        characters = [_characters(heading, cells, numeric) for (heading, *cells), numeric in columns]
        self.columns = [_CHARACTER * count for count in characters]
        self.wraps = [count >= _LONGEST_LINE for count in characters]
        self.width = sum(self.columns) + _PADDING * len(characters)  # with less, each row's cells are stacked
        self.narrow = self.width <= _HALF_PAGE and not any(self.wraps)


def _characters(heading: Cell, cells: Sequence[Cell], numeric: bool) -> int:
    word = min(max(map(len, str(heading).split()), default=0) + 1, _LONGEST_WORD)  # in bold
    if numeric:
        return max(word, *(len(line) for cell in cells for line in (cell.text, *cell.aside.split())))
    lines = (len(line) + 2 * bool(one.colour) for one in cells for line in (one.prefix, one.text, one.aside))
    return max(word, min(max(lines, default=0), _LONGEST_LINE))
