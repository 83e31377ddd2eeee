"""One sheet of an xlsx workbook."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from lexigraph.errors import UserError
from lexigraph.tables.files import open_seekable
from lexigraph.tables.header import SEARCHED_ROWS, find_header
from lexigraph.tables.reader import RawBlock, Reader, cell_text, listed


class WorkbookReader(Reader):
    """Reads `sheet`, or else the first visible sheet with most of the expected columns."""

    def __init__(self, path: Path, expected: Collection[str], sheet: str | None) -> None:
        sheets = _load(path, sheet)
        heads = {name: [list(map(cell_text, row)) for row in sheets[name][:SEARCHED_ROWS]] for name in sheets}
        headers = {name: find_header(head, expected) for name, head in heads.items() if head}
        if not headers:
            raise UserError(f"{path} is empty. It needs a header row and rows under it.")
        most = max(header.matches for header in headers.values())
        sheet, *others = (name for name, header in headers.items() if header.matches == most)
        if others:
            self.notes = [f"{path}: read sheet {sheet!r} and left out {listed(others)}."]
        self.name = f"{path}, sheet {sheet!r}"
        self._rows = sheets[sheet]
        self._header_place = headers[sheet].place
        self.header_row = self._header_place + 1
        self.header = heads[sheet][self._header_place]

    def _raw_blocks(self, places: list[int], size: int) -> Iterator[RawBlock]:
        data = [
            row for row in range(self._header_place + 1, len(self._rows)) if self._is_data(self._rows[row])
        ]
        for start in range(0, len(data), size):
            rows = data[start : start + size]
            yield [row + 1 for row in rows], [[self._rows[row][place] for row in rows] for place in places]

    def _is_data(self, cells: list[Any]) -> bool:
        header_again = len(cells) > 1 and cells == self._rows[self._header_place]
        return not header_again and any(map(cell_text, cells))


def _load(path: Path, sheet: str | None) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with open_seekable(path) as file:
            book = CalamineWorkbook.from_filelike(file)
        if sheet is None:
            names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        elif not (names := [name for name in book.sheet_names if name.casefold() == sheet.casefold()]):
            raise UserError(f"{path} has no sheet {sheet!r}. Its sheets: {listed(book.sheet_names)}.")
        return {name: _cells(book.get_sheet_by_name(name, load_merged_cells=True)) for name in names}
    except CalamineError as error:
        raise UserError(f"{path} is not a readable workbook ({error}). Save it again as xlsx.") from None


def _cells(sheet: Any) -> list[list[Any]]:
    """The sheet's rows. A cell merged over several rows, as labels often are, is repeated in each."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows
