"""One sheet of an Excel or OpenDocument workbook."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from lexigraph.core.errors import UserError
from lexigraph.tables.files import open_seekable
from lexigraph.tables.header import SEARCHED_ROWS, find_header
from lexigraph.tables.reader import RawBlock, Reader, cell_text, listed
from lexigraph.tables.stray_cells import refuse_stray_cells

Rows = dict[int, list[Any]]  # the rows that are not empty, by index from 0


class WorkbookReader(Reader):
    """Reads `sheet`, or else the first visible sheet with most of the expected columns."""

    def __init__(self, path: Path, expected: Collection[str], sheet: str | None) -> None:
        loaded = _load(path, sheet)
        sheets = {name: rows for name, (rows, _) in loaded.items()}
        heads = {
            name: [list(map(cell_text, rows.get(place, ()))) for place in range(SEARCHED_ROWS)]
            for name, rows in sheets.items()
        }
        headers = {name: find_header(head, expected) for name, head in heads.items() if sheets[name]}
        if not headers:
            raise UserError(f"{path} is empty. It needs a header row and rows under it.")
        most = max(header.matches for header in headers.values())
        sheet, *others = (name for name, header in headers.items() if header.matches == most)
        if others:
            self.notes = [f"{path}: read sheet {sheet!r} and left out {listed(others)}."]
        self.name = f"{path}, sheet {sheet!r}"
        self.sheet = sheet
        self._rows, self.first_column = loaded[sheet]
        self.header = heads[sheet][headers[sheet].place]
        self.header_row = headers[sheet].place + 1
        self.header_is_data = headers[sheet].is_data

    def header_rows(self) -> list[int]:
        """The header's row, and those that repeat it."""
        below = (
            row for row, cells in self._rows.items() if row >= self.header_row and self._is_header(cells)
        )
        return [self.header_row, *(row + 1 for row in below)]

    def _raw_blocks(self, places: list[int], size: int) -> Iterator[RawBlock]:
        data = [row for row in self._rows if row >= self.header_row and self._is_data(self._rows[row])]
        for start in range(0, len(data), size):
            rows = data[start : start + size]
            yield [row + 1 for row in rows], [[self._rows[row][place] for row in rows] for place in places]

    def _is_data(self, cells: list[Any]) -> bool:
        return not self._is_header(cells) and any(map(cell_text, cells))

    def _is_header(self, cells: list[Any]) -> bool:
        return len(cells) > 1 and cells == self._rows[self.header_row - 1]


def _load(path: Path, sheet: str | None) -> dict[str, tuple[Rows, int]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with open_seekable(path) as file:
            book = CalamineWorkbook.from_filelike(file)
            if sheet is None:
                names = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
            elif not (names := [name for name in book.sheet_names if name.casefold() == sheet.casefold()]):
                raise UserError(f"{path} has no sheet {sheet!r}. Its sheets: {listed(book.sheet_names)}.")
            refuse_stray_cells(path, file, names)
        return {name: _rows(book, name) for name in names}
    except BaseException as error:
        # Calamine's Rust code panics on some damage, with an exception that cannot be imported.
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
            raise
        raise UserError(f"{path} is not a readable workbook ({error}). Save it again as xlsx.") from None


def _rows(book: Any, name: str) -> tuple[Rows, int]:
    """With the column that they start in. A cell merged over several rows is repeated in each."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows = {place: row for place, row in enumerate(sheet.iter_rows()) if row.count("") < len(row)}
    for (top, left), (bottom, _) in merged:
        if top in rows and 0 <= (column := left - sheet.start[1]) < sheet.width:
            for place in range(top + 1, min(bottom, sheet.end[0]) + 1):
                if place in rows:
                    rows[place][column] = rows[top][column]
    return rows, sheet.start[1] if rows else 0
