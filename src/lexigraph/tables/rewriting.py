"""Writes a user's table again, with further columns."""

import base64
import codecs
import dataclasses
import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

import msgspec

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.tables.additions import Additions, Batch, Cells, as_list, free_name
from lexigraph.tables.delimited import DelimitedReader
from lexigraph.tables.files import files_of, format_of, open_bytes, open_seekable
from lexigraph.tables.json_tables import JsonReader
from lexigraph.tables.reader import Reader, cell_text
from lexigraph.tables.records import ParquetReader
from lexigraph.tables.text_file import TextFile
from lexigraph.tables.workbook import WorkbookReader
from lexigraph.tables.writing import (
    TableWriter,
    appearing_whole,
    arrow_column,
    delimited_cells,
    joined,
    refuse_folder,
)

_MARKS = {  # UTF-32's first, since one of them starts as UTF-16's does
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


class Rewriter:
    """In the table's own format, all else in the file is kept. In another, its values are copied.

    It is made before the slow work, so that what it must refuse is refused early.
    """

    def __init__(self, source: Path, table: Reader, output: Path | None) -> None:
        self._source, self._table, self._output = source, table, output
        self._stamps = _stamps(source)
        self._in_place = None
        if output and Path(output.name.lower().removesuffix(".gz")).suffix == _format(source):
            refuse_folder(output)
            self._in_place = _writer_in_place(source, table)
        self._writer = None if self._in_place else TableWriter(output)
        if self._writer and isinstance(table, WorkbookReader):
            log.warning("Only the values of %s are copied: no other sheet, format or formula.", table.name)

    def write(self, additions: Additions) -> None:
        if _stamps(self._source) != self._stamps:  # the answers would land on other rows
            raise UserError(f"{self._source} changed while it was in use. Run the command again.")
        if self._in_place and self._output:
            with appearing_whole(self._output) as file:
                self._in_place(file, additions)
        elif self._writer:
            self._writer.write_whole(_with_own_columns(self._table, additions, self._writer.format))


class BatchRewriter:
    """Takes batches as a `TableWriter` does, and adds them to the table at the end, replacing no column."""

    def __init__(self, source: Path, table: Reader, output: Path | None) -> None:
        self._table, self._rewriter = table, Rewriter(source, table, output)
        self._batches: list[Batch] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        if not error[0]:
            columns = {
                free_name(name, self._table.header): cells for name, cells in joined(self._batches).items()
            }
            self._rewriter.write(Additions(self._table.row_numbers(), columns))

    def write(self, columns: Batch) -> None:
        self._batches.append(columns)


def keeps_format(source: Path, table: Reader) -> bool:
    """Whether the table can be written again as it came."""
    return _writer_in_place(source, table) is not None


def _format(source: Path) -> str | None:
    return None if source.is_dir() else format_of(source)


def _stamps(source: Path) -> list[tuple[int, int]]:
    return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, files_of(source))]


def _writer_in_place(source: Path, table: Reader) -> Callable[[IO[bytes], Additions], None] | None:
    if isinstance(table, DelimitedReader):
        return partial(_write_text, table.file, partial(_delimited_records, table))
    if isinstance(table, JsonReader) and table.has_lines:
        return partial(_write_text, table.file, partial(_json_lines, table))
    if isinstance(table, ParquetReader) and source.is_file():
        return partial(_write_parquet, source)
    if isinstance(table, WorkbookReader) and format_of(source) in (".xlsx", ".xlsm"):
        from lexigraph.tables.xlsx.editing import rewrite_workbook

        return lambda file, additions: rewrite_workbook(file, source, table, additions)
    return None


def _write_text(
    text: TextFile, lines: Callable[[Additions], Iterator[str]], file: IO[bytes], additions: Additions
) -> None:
    with open_bytes(text.path) as original:
        start = original.read(4)
    encoding = text.encoding
    if encoding in ("utf-8-sig", "utf-16", "utf-32"):  # these drop the byte-order mark when they read
        mark = next(filter(start.startswith, _MARKS), b"")
        encoding = _MARKS.get(mark, "utf-8")
        file.write(mark)
    # The user's text came from this encoding, so only a letter of ours can be replaced.
    file.writelines(codecs.iterencode(lines(additions), encoding, "replace"))


def _delimited_records(table: DelimitedReader, additions: Additions) -> Iterator[str]:
    separator, width = table.separator, len(table.header)
    places = additions.placed(width)
    added = len(places) - len(additions.places)
    spelled = partial(delimited_cells, separator=separator, quotes=not table.has_literal_quotes)
    names = dict(zip(places, spelled(list(additions.columns)), strict=True))
    values = zip(*map(spelled, additions.columns.values()), strict=True)
    rows = set(additions.rows)
    yield from table.title_lines()
    for row, cells, text in table.records():
        if row not in rows and len(cells) != width:  # an empty line
            yield text
            continue
        body = text.removesuffix("\n").removesuffix("\r")
        pieces = _as_written(body, cells, separator) + [""] * added
        if row in rows:
            for place, cell in zip(places, next(values), strict=True):
                pieces[place] = cell
        elif row == table.header_row or cells == table.header:
            pieces[width:] = [names[place] for place in range(width, width + added)]
        yield separator.join(pieces) + text[len(body) :]


def _as_written(record: str, cells: list[str], separator: str) -> list[str]:
    """Each cell with the quotes and spaces that it has in the file."""
    if len(split := record.split(separator)) == len(cells):
        return split
    pieces = iter(split)
    return [separator.join([next(pieces) for _ in range(cell.count(separator) + 1)]) for cell in cells]


def _json_lines(table: JsonReader, additions: Additions) -> Iterator[str]:
    decode = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode  # the user's values stay as they are spelt
    names = [
        table.header[additions.places[name]] if name in additions.places else name
        for name in additions.columns
    ]
    values = zip(*map(as_list, additions.columns.values()), strict=True)
    for line in table.file:
        if not line.isspace():
            record = decode(line) | dict(zip(names, next(values), strict=True))
            line = msgspec.json.encode(record).decode() + line[len(line.rstrip("\r\n")) :]
        yield line


def _write_parquet(source: Path, file: IO[bytes], additions: Additions) -> None:
    from pyarrow.parquet import ParquetFile, write_table

    with open_seekable(source) as original:
        parquet = ParquetFile(original)
        table, compression = parquet.read(), parquet.metadata.row_group(0).column(0).compression
    for name, cells in additions.columns.items():
        if name in additions.places:
            table = table.set_column(additions.places[name], name, arrow_column(cells))
        else:
            table = table.append_column(name, arrow_column(cells))
    write_table(table, file, compression={"UNCOMPRESSED": "NONE"}.get(compression, compression))


def _with_own_columns(table: Reader, additions: Additions, target: str) -> Additions:
    """The user's columns and then the additions, for a new file."""
    replaced = {place: name for name, place in additions.places.items()}
    columns: dict[str, Cells] = {}
    for place, (name, values) in enumerate(zip(table.header, table.values(), strict=True)):
        if place in replaced:
            columns[replaced[place]] = additions.columns[replaced[place]]
        elif name.strip() or any(value not in ("", None) for value in values):
            name = free_name(name if name.strip() else f"column_{place + 1}", [*columns, *additions.columns])
            columns[name] = _plain(values, target)
    return dataclasses.replace(additions, columns=columns | dict(additions.columns), places={})


def _plain(values: list[Any], target: str) -> list[Any]:
    """Numbers stay numbers where the format has them. The rest becomes text."""

    def text(value: Any) -> str:
        if isinstance(value, bytes):
            return base64.b64encode(value).decode()
        if isinstance(value, list | dict):
            return msgspec.json.encode(value).decode()
        return value if isinstance(value, str) else cell_text(value)

    def is_number(value: Any) -> bool:
        return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))

    if target in ("xlsx", "jsonl"):
        return [value if value is None or is_number(value) else text(value) for value in values]
    if target == "parquet" and _fits_one_type([value for value in values if value not in ("", None)]):
        return [None if value == "" else value for value in values]
    return list(map(text, values))


def _fits_one_type(values: list[Any]) -> bool:
    """Whether a Parquet column of booleans, 64-bit integers or floats holds them all exactly."""
    kinds = set(map(type, values))
    limit = 2**53 if float in kinds else 2**63
    too_large = any(isinstance(value, int) and abs(value) >= limit for value in values)
    return kinds in ({bool}, {int}, {float}, {int, float}) and not too_large
