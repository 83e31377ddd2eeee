"""Puts columns and a summary into a user's workbook, or into a new one."""

import zipfile
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import IO, Any

from lexigraph.core.errors import UserError
from lexigraph.tables.additions import Additions, Heading, as_list, is_numeric
from lexigraph.tables.files import open_seekable
from lexigraph.tables.workbook import WorkbookReader
from lexigraph.tables.xlsx.cells import MAX_COLUMNS, MAX_ROWS, Area
from lexigraph.tables.xlsx.package import Package, child
from lexigraph.tables.xlsx.sheet import Sheet, Values
from lexigraph.tables.xlsx.styles import Styles

SUMMARY = "lexigraph summary"
_HEADER_COLOUR = "D9E1F2"
_WIDEST = 40
_BEFORE_CALCULATION = "sheets functionGroups externalReferences definedNames"


def opened(path: Path, sheet: str) -> tuple[Package, Sheet]:
    try:
        with open_seekable(path) as file:
            package = Package(file)
        return package, Sheet(package, sheet)
    except (zipfile.BadZipFile, zlib.error, LookupError, SyntaxError, ValueError):  # lxml's is a SyntaxError
        raise UserError(f"{path} is not an ordinary xlsx workbook. Save it again as xlsx.") from None


def rewrite_workbook(file: IO[bytes], path: Path, table: WorkbookReader, additions: Additions) -> None:
    package, sheet = opened(path, table.sheet)
    first_free = sheet.first_free_column(table.header_row, table.first_column + len(table.header))
    _fill(package, sheet, additions, table.header_rows(), table.first_column, first_free)
    if additions.places:  # the user's formulas may read the columns that have changed
        package.remove_parts("calcChain")
        child(package.workbook, "calcPr", after=_BEFORE_CALCULATION).set("fullCalcOnLoad", "1")
    package.save(file)


def write_workbook(file: IO[bytes], additions: Additions) -> None:
    """A new workbook. Its header is row 1, so the rows count from 2."""
    package = Package()
    _fill(package, Sheet(package, "Sheet1", frozen_header=True), additions, [1], 0, 0)
    package.save(file)


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise UserError(
            f"A sheet holds {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. Write .csv or .parquet instead."
        )


def _fill(
    package: Package, sheet: Sheet, additions: Additions, headers: Collection[int], left: int, first_free: int
) -> None:
    styles, places = Styles(package), additions.placed(first_free, left)
    rows = sorted([*headers, *additions.rows])
    area = Area(left, rows[0], max(places, default=left), rows[-1])
    check_size(area.bottom, area.right + 1)

    columns, new = [], {}
    for place, (name, cells) in zip(places, additions.columns.items(), strict=True):
        colours = {cell: styles.number(colour=rgb) for cell, rgb in additions.colours.get(name, {}).items()}
        style = styles.number(share=name in additions.shares, centred=True) if is_numeric(cells) else 0
        values = as_list(cells)
        if getattr(cells, "dtype", None) == "float32":  # without the digits it never had
            values = [value and float(f"{value:.6g}") for value in values]
        columns.append((place, values, style, colours))
        if place >= first_free:
            new[place] = name
            sheet.set_width(place, _width([f"{name}___", *values[:1000]]))  # the filter's button needs room
    heading = styles.number(bold=True, colour=_HEADER_COLOUR)
    header = {place: (name, heading) for place, name in new.items()}
    numbers = {row: number for number, row in enumerate(additions.rows)}

    def values_of(row: int) -> Values:
        if (number := numbers.get(row)) is None:
            return header
        return {
            place: (cells[number], colours.get(cells[number], style) if colours else style)
            for place, cells, style, colours in columns
        }

    sheet.filter(area, new, set(places).difference(new))
    sheet.write(area, rows, values_of)
    if additions.summary:
        _summarise(Sheet(package, SUMMARY), styles, additions.summary)


def _summarise(sheet: Sheet, styles: Styles, rows: Sequence[Sequence[Any]]) -> None:
    """Its fractions are shares. A row of one cell is a sentence, and runs over the columns."""
    by_type = {
        Heading: styles.number(bold=True),
        float: styles.number(share=True, centred=True),
        int: styles.number(centred=True),
    }
    width = max(map(len, rows))
    sheet.clear()
    for column in range(width):
        sheet.set_width(column, _width([row[column] for row in rows if len(row) > max(column, 1)]))

    def values_of(row: int) -> Values:
        cells = (round(cell, 4) if isinstance(cell, float) else cell for cell in rows[row - 1])
        return {column: (cell, by_type.get(type(cell), 0)) for column, cell in enumerate(cells)}

    sheet.write(Area(0, 1, width - 1, len(rows)), range(1, len(rows) + 1), values_of)


def _width(cells: Sequence[Any]) -> int:
    return min(_WIDEST, 2 + max((len(cell) for cell in cells if isinstance(cell, str)), default=8))
