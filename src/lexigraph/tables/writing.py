"""Writes columns as CSV, TSV, JSON Lines, Parquet or xlsx, a batch at a time."""

import dataclasses
import gzip
import re
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from lexigraph.core.errors import UserError
from lexigraph.tables.additions import Additions, Batch, Cells, as_list, is_numeric
from lexigraph.tables.formulas import guard

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx", ".csv.gz", ".tsv.gz", ".jsonl.gz")


class TableWriter:
    """Writes to `path` in the format of its suffix, or CSV to standard output if it is None.

    The file appears when the `with` block ends without an error, and not before.
    """

    def __init__(self, path: Path | None) -> None:
        name = path.name.lower() if path else ".csv"
        if not name.endswith(_SUFFIXES):
            raise UserError(f"Cannot write {path}: end its name with one of {', '.join(_SUFFIXES)}.")
        if path:
            refuse_folder(path)
        self._path = path
        self.format = name.removesuffix(".gz").rpartition(".")[2]
        self._started = False
        self._sheet: list[Batch] = []  # a workbook is written in one go

    def __enter__(self) -> Self:
        self._open = ExitStack()
        self._file = (
            self._open.enter_context(appearing_whole(self._path)) if self._path else sys.stdout.buffer
        )
        return self

    def __exit__(self, *error: Any) -> None:
        if error[0]:
            self._open.__exit__(*error)
            return
        with self._open:
            if self.format == "parquet" and not self._started:
                self._write_parquet({})  # an empty file would not be Parquet
            if self.format == "xlsx":
                _write_workbook(self._file, Additions((), joined(self._sheet)))

    def write_whole(self, table: Additions) -> None:
        """In place of the `with` block, for a table that has colours or a summary to show."""
        if self.format == "xlsx" and self._path:
            with appearing_whole(self._path) as file:
                _write_workbook(file, table)
        else:
            with self:
                self.write(table.columns)

    def write(self, columns: Batch) -> None:
        if self.format == "parquet":
            self._write_parquet(columns)
        elif self.format == "xlsx":
            self._sheet.append(columns)
        elif self.format == "jsonl":
            self._file.write(_json_lines(columns))
        else:
            text = _delimited(columns, "," if self.format == "csv" else "\t", header=not self._started)
            self._file.write(text.encode())
        if self._path is None:
            self._file.flush()
        self._started = True

    def _write_parquet(self, columns: Batch) -> None:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter

        table = pa.table(list(map(arrow_column, columns.values())), names=list(columns))
        if not self._started:
            self._parquet = self._open.enter_context(ParquetWriter(self._file, table.schema))
        self._parquet.write_table(table)


def write_table(path: Path | None, columns: Batch) -> None:
    with TableWriter(path) as writer:
        writer.write(columns)


def holds_lists(path: Path | None) -> bool:
    return bool(path and path.name.lower().endswith((".jsonl", ".jsonl.gz", ".parquet")))


def joined(batches: list[Batch]) -> dict[str, Cells]:
    def column(parts: list[Cells]) -> Cells:
        if not is_numeric(parts[0]):
            return [cell for part in parts for cell in as_list(part)]
        return (np.ma.concatenate if any(map(np.ma.isMaskedArray, parts)) else np.concatenate)(parts)

    return {name: column([batch[name] for batch in batches]) for name in (batches[0] if batches else ())}


def refuse_folder(path: Path) -> None:
    if path.is_dir():
        raise UserError(f"Cannot write {path}: it is a folder. Name a file.")


@contextmanager
def appearing_whole(path: Path) -> Iterator[Any]:
    """A file for bytes, gzipped if its name says so, that takes its name once it is complete."""
    unfinished = path.with_name(f".{uuid.uuid4().hex}.partial")
    with _naming_failure(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = unfinished.open("wb")
    try:
        gzipped = path.name.lower().endswith(".gz")
        with file, gzip.GzipFile("", "wb", 3, file, mtime=0) if gzipped else nullcontext(file) as stream:
            yield stream
        with _naming_failure(path):
            unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


@contextmanager
def _naming_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def _write_workbook(file: Any, table: Additions) -> None:
    from lexigraph.tables.xlsx.editing import write_workbook

    rows = len(next(iter(table.columns.values()), ()))
    write_workbook(file, dataclasses.replace(table, rows=range(2, rows + 2)))


def arrow_column(cells: Cells) -> Any:
    import pyarrow as pa

    if isinstance(cells, np.ndarray) and cells.ndim == 2:
        return pa.ListArray.from_arrays(np.arange(len(cells) + 1) * cells.shape[1], cells.ravel())
    typed = is_numeric(cells) or (len(cells) > 0 and not isinstance(cells[0], str))
    return pa.array(cells, None if typed else pa.string(), from_pandas=True)  # NaN is null


def _json_lines(columns: Batch) -> bytes:
    rows = zip(*map(as_list, columns.values()), strict=True)
    return msgspec.json.Encoder().encode_lines([dict(zip(columns, row, strict=True)) for row in rows])


def delimited_cells(cells: Cells, separator: str, quotes: bool = True) -> Iterator[str]:
    """Without `quotes`, a cell's separators and line breaks become spaces."""
    values = as_list(cells)
    if is_numeric(cells):
        spell: Callable[[Any], str] = "{:.6g}".format if np.asarray(cells).dtype.kind == "f" else str
        return ("" if value is None or value != value else spell(value) for value in values)
    if not quotes:
        return map(guard, map(partial(re.compile(f"[{separator}\r\n]").sub, " "), values))
    # Not csv.writer: before Python 3.13 it can leave a lone carriage return unquoted, splitting the row.
    needs_quotes, guarded = re.compile(f'[{separator}"\r\n]').search, map(guard, values)
    if not needs_quotes("".join(values)):
        return guarded
    return ('"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in guarded)


def _delimited(columns: Batch, separator: str, header: bool) -> str:
    formatted = partial(delimited_cells, separator=separator)
    rows = map(separator.join, zip(*map(formatted, columns.values()), strict=True))
    heading = [separator.join(formatted(list(columns)))] if header else []
    return "\n".join([*heading, *rows, ""])
