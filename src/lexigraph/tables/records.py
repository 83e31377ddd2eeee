"""Tables whose columns have types: Parquet and DataFrames."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import numpy as np

from lexigraph.core.errors import UserError
from lexigraph.tables.files import files_of, open_seekable
from lexigraph.tables.reader import RawBlock, Reader, listed

if TYPE_CHECKING:
    from pandas import DataFrame


class ParquetReader(Reader):
    """A file, or a folder of parts. A subfolder such as `split=train` gives its parts that column."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._parts = {part: _partition_values(part.relative_to(path)) for part in files_of(path)}
        first, *others = self._parts
        self.header = self._columns(first)
        for part in others:
            if differing := sorted(set(self._columns(part)) ^ set(self.header)):
                raise UserError(
                    f"{first} and {part} differ in the columns {listed(differing)}. Keep one table a folder."
                )

    def _columns(self, part: Path) -> list[str]:
        with _opened_parquet(part) as file:
            names = file.schema_arrow.names
        return names + [name for name in self._parts[part] if name not in names]

    def _raw_blocks(self, places: list[int], size: int) -> Iterator[RawBlock]:
        names = [self.header[place] for place in places]
        first = 1
        for part, constants in self._parts.items():
            with _opened_parquet(part) as file:
                stored = set(names).intersection(file.schema_arrow.names)
                for batch in file.iter_batches(size, columns=list(stored), use_threads=False):
                    rows = range(first, first + len(batch))
                    cells = {name: [value] * len(rows) for name, value in constants.items()}
                    cells |= {name: batch[name].to_pylist() for name in stored}
                    yield rows, [cells[name] for name in names]
                    first = rows.stop


def _partition_values(part: Path) -> dict[str, str]:
    pairs = (map(unquote, folder.split("=", 1)) for folder in part.parent.parts if "=" in folder)
    return {name: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}


@contextmanager
def _opened_parquet(path: Path) -> Iterator[Any]:
    from pyarrow import ArrowException
    from pyarrow.parquet import ParquetFile

    with open_seekable(path) as file:
        try:
            yield ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        except (ArrowException, OSError, ValueError, OverflowError):
            raise UserError(f"{path} is damaged or is not Parquet. Write it again.") from None


class FrameReader(Reader):
    """A DataFrame. A named index counts as a column."""

    def __init__(self, frame: "DataFrame", name: str) -> None:
        self.name = name
        in_index = [level for level in frame.index.names if level is not None and level not in frame.columns]
        self._frame = frame.reset_index(in_index) if in_index else frame
        self.header = list(map(str, self._frame.columns))

    def _raw_blocks(self, places: list[int], size: int) -> Iterator[RawBlock]:
        columns = [self._frame.iloc[:, place].array for place in places]
        for start in range(0, len(self._frame), size):
            values = [_with_none_for_missing(column[start : start + size]) for column in columns]
            yield range(start + 1, start + 1 + len(values[0])), list(values)


def _with_none_for_missing(array: Any) -> list[Any]:
    values = np.array(array.astype(object))
    values[array.isna()] = None
    return values.tolist()
