"""Chooses the reader for a file or a DataFrame."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from lexigraph.core.errors import UserError
from lexigraph.tables.delimited import DelimitedReader
from lexigraph.tables.fasttext import FastTextReader, is_fasttext
from lexigraph.tables.files import existing_file, format_of
from lexigraph.tables.json_tables import JsonReader
from lexigraph.tables.reader import Reader
from lexigraph.tables.records import FrameReader, ParquetReader
from lexigraph.tables.text_file import TextFile, known_encoding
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
    if encoding is not None:
        known_encoding(encoding)
    path = Path(source).expanduser()
    match ".parquet" if path.is_dir() else format_of(existing_file(path)):
        case ".xlsx" | ".xlsm" | ".xlsb" | ".xls" | ".ods":
            return WorkbookReader(path, expected, sheet)
        case _ if sheet is not None:
            raise UserError(f"{path} is not a workbook, so it has no sheet {sheet!r}. Unset the sheet.")
        case ".csv" | ".tsv":
            return DelimitedReader(TextFile(path, encoding), expected)
        case ".txt":
            file = TextFile(path, encoding)
            return FastTextReader(file) if is_fasttext(file) else DelimitedReader(file, expected)
        case ".jsonl" | ".ndjson" | ".json":
            return JsonReader(path, expected, encoding)
        case ".parquet":
            return ParquetReader(path)
    raise UserError(f"{path} has no known format. Save it as .csv, .tsv, .jsonl, .parquet or .xlsx.")
