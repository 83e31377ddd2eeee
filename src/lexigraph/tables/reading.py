"""Chooses the reader for a file or a DataFrame."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from lexigraph.errors import UserError
from lexigraph.tables.delimited import DelimitedReader
from lexigraph.tables.files import existing_file, format_of
from lexigraph.tables.reader import Reader
from lexigraph.tables.records import FrameReader, JsonLinesReader, ParquetReader
from lexigraph.tables.workbook import WorkbookReader

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "str | Path | DataFrame"


def open_table(
    source: Source,
    expected: Collection[str],
    role: str = "input",
    sheet: str | None = None,
    encoding: str | None = None,
) -> Reader:
    """`expected` column names help to find the header. `role` names a DataFrame in messages."""
    if not isinstance(source, str | Path):
        if not hasattr(source, "columns") or not hasattr(source, "iloc"):
            raise UserError(f"The {role} must be a pandas DataFrame or a path, not {type(source).__name__}.")
        return FrameReader(source, f"The {role} DataFrame")
    path = existing_file(source)
    match format_of(path):
        case ".xlsx":
            return WorkbookReader(path, expected, sheet)
        case _ if sheet is not None:
            raise UserError(f"{path} is not an xlsx workbook, so it has no sheet {sheet!r}. Unset the sheet.")
        case ".csv" | ".tsv" | ".txt":
            return DelimitedReader(path, expected, encoding)
        case ".jsonl" | ".ndjson" | ".json":
            return JsonLinesReader(path, encoding)
        case ".parquet":
            return ParquetReader(path)
    raise UserError(f"{path} has no known format. Save it as .csv, .tsv, .jsonl, .parquet or .xlsx.")
