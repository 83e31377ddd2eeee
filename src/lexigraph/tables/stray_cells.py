"""Refuses an xlsx sheet with a cell far from its table, before calamine allocates the empty cells."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import ParseError, fromstring

from lexigraph.core.errors import UserError
from lexigraph.tables.xlsx.cells import column_number

MAX_EMPTY_CELLS = 5_000_000  # 32 bytes each

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)><(?!/)')


def refuse_stray_cells(path: Path, file: IO[bytes], sheets: Collection[str]) -> None:
    corners = {}
    # Other formats lack these files, and calamine reports any damage.
    damage = (zipfile.BadZipFile, zlib.error, ParseError, EOFError, LookupError, RuntimeError, ValueError)
    with suppress(*damage), zipfile.ZipFile(file) as archive:
        corners = {name: _far_corner(archive, part) for name, part in _sheet_files(archive) if name in sheets}
    for name, corner in corners.items():
        if corner:
            raise UserError(
                f"{path}, sheet {name!r} is nearly empty but has cells as far as {corner}. "
                "Delete the stray cells, or copy the table to a new sheet."
            )


def _sheet_files(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Each sheet's name, and its file in the archive."""
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        for target in (targets[value] for key, value in sheet.items() if key.endswith("}id")):
            yield sheet.get("name", ""), target[1:] if target.startswith("/") else f"xl/{target}"


def _far_corner(archive: zipfile.ZipFile, part: str) -> str | None:
    """The corner of the filled cells, if they span too many empty ones."""
    limit = MAX_EMPTY_CELLS + archive.getinfo(part).file_size  # a filled cell takes over 20 bytes of XML
    with archive.open(part) as xml:
        chunk = xml.read(1 << 16)
        # A large declared size proves nothing: it also counts cells that are only formatted.
        if (declared := _DIMENSION.search(chunk)) and _column_number(declared[1]) * int(declared[2]) <= limit:
            return None
        columns, last_row = {b"A"}, 0
        while chunk:
            for column, row in _FILLED_CELL.findall(chunk):
                columns.add(column)
                last_row = max(last_row, int(row))
            more = xml.read(1 << 20)
            chunk = more and chunk[-200:] + more
    last_column = max(columns, key=_column_number)
    return f"{last_column.decode()}{last_row}" if _column_number(last_column) * last_row > limit else None


def _column_number(column: bytes) -> int:
    return column_number(column) + 1
