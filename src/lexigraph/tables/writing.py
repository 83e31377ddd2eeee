"""Writes columns as CSV, TSV, JSON Lines or Parquet, a batch at a time."""

import gzip
import re
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from lexigraph.core.errors import UserError
from lexigraph.tables.formulas import guard

Batch = Mapping[str, list[str] | np.ndarray]  # a matrix is a column of lists

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".csv.gz", ".tsv.gz", ".jsonl.gz")


class TableWriter:
    """Writes to `path` in the format of its suffix, or CSV to standard output if it is None.

    The file appears when the `with` block ends without an error, and not before.
    """

    def __init__(self, path: Path | None) -> None:
        name = path.name.lower() if path else ".csv"
        if not name.endswith(_SUFFIXES):
            raise UserError(f"Cannot write {path}: end its name with one of {', '.join(_SUFFIXES)}.")
        if path and path.is_dir():
            raise UserError(f"Cannot write {path}: it is a folder. Name a file.")
        self._path = path
        self._gzipped = name.endswith(".gz")
        self._format = name.removesuffix(".gz").rpartition(".")[2]
        self._started = False

    @property
    def holds_lists(self) -> bool:
        return self._format in ("jsonl", "parquet")

    def __enter__(self) -> Self:
        self._open = ExitStack()
        self._file = (
            self._open.enter_context(_appearing_whole(self._path)) if self._path else sys.stdout.buffer
        )
        if self._gzipped:
            self._file = self._open.enter_context(gzip.GzipFile("", "wb", 3, self._file, mtime=0))
        return self

    def __exit__(self, *error: Any) -> None:
        if self._format == "parquet" and not self._started:
            self._write_parquet({})  # an empty file would not be Parquet
        self._open.__exit__(*error)

    def write(self, columns: Batch) -> None:
        if self._format == "parquet":
            self._write_parquet(columns)
        elif self._format == "jsonl":
            self._file.write(_json_lines(columns))
        else:
            text = _delimited(columns, "," if self._format == "csv" else "\t", header=not self._started)
            self._file.write(text.encode())
        if self._path is None:
            self._file.flush()
        self._started = True

    def _write_parquet(self, columns: Batch) -> None:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter

        def column(cells: list[str] | np.ndarray) -> Any:
            if isinstance(cells, np.ndarray) and cells.ndim == 2:
                return pa.ListArray.from_arrays(np.arange(len(cells) + 1) * cells.shape[1], cells.ravel())
            return pa.array(cells, None if _is_numeric(cells) else pa.string())

        table = pa.table(list(map(column, columns.values())), names=list(columns))
        if not self._started:
            self._parquet = self._open.enter_context(ParquetWriter(self._file, table.schema))
        self._parquet.write_table(table)


def write_table(path: Path | None, columns: Batch) -> None:
    with TableWriter(path) as writer:
        writer.write(columns)


@contextmanager
def _appearing_whole(path: Path) -> Iterator[Any]:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    with _naming_failure(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = partial.open("wb")
    try:
        with file:
            yield file
        with _naming_failure(path):
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _naming_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def _is_numeric(cells: list[str] | np.ndarray) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf"


def _as_list(cells: list[str] | np.ndarray) -> list[Any]:
    return cells.tolist() if isinstance(cells, np.ndarray) else cells


def _json_lines(columns: Batch) -> bytes:
    rows = zip(*map(_as_list, columns.values()), strict=True)
    return msgspec.json.Encoder().encode_lines([dict(zip(columns, row, strict=True)) for row in rows])


def _delimited(columns: Batch, separator: str, header: bool) -> str:
    # Not csv.writer: before Python 3.13 it can leave a lone carriage return unquoted, splitting the row.
    needs_quotes = re.compile(f'[{separator}"\r\n]').search

    def formatted(cells: list[str] | np.ndarray) -> Iterator[str]:
        values = _as_list(cells)
        if _is_numeric(cells):
            spell: Callable[[Any], str] = "{:.6g}".format if np.asarray(cells).dtype.kind == "f" else str
            return map(spell, values)
        guarded = map(guard, values)
        if not needs_quotes("".join(values)):
            return guarded
        return ('"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in guarded)

    rows = map(separator.join, zip(*map(formatted, columns.values()), strict=True))
    heading = [separator.join(formatted(list(columns)))] if header else []
    return "\n".join([*heading, *rows, ""])
