"""Tables that programs make, whose values have types: JSON Lines, Parquet and DataFrames."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from lexigraph.errors import UserError
from lexigraph.tables.files import encoding_notes, encoding_of, open_seekable, open_text
from lexigraph.tables.reader import RawBlock, Reader

if TYPE_CHECKING:
    from pandas import DataFrame


class JsonLinesReader(Reader):
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.name = str(path)
        self._path = path
        self._encoding = encoding_of(path, encoding)
        self.notes = encoding_notes(path, self._encoding)
        keys: dict[str, Any] = {}
        for _, record in self._records():  # a key such as the label may first appear on any line
            keys |= record
        if not keys:
            raise UserError(f"{path} is empty. It needs one JSON object a line.")
        self.header = list(keys)

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        decode = msgspec.json.Decoder(dict[str, Any]).decode
        with open_text(self._path, self._encoding) as file:
            for row, line in enumerate(file, 1):
                try:
                    if not line.isspace():
                        yield row, decode(line)
                except msgspec.DecodeError as error:
                    mend = "Write one whole object a line, with null for a missing value"
                    raise self.error(row, f"not a JSON object ({error}). {mend}.") from None
                except RecursionError:
                    raise self.error(row, "the JSON is nested too deeply. Flatten it.") from None

    def _raw_blocks(self, places: list[int], size: int) -> Iterator[RawBlock]:
        keys = [self.header[place] for place in places]
        records = self._records()
        while block := dict(islice(records, size)):
            yield list(block), [[record.get(key) for record in block.values()] for key in keys]


class ParquetReader(Reader):
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._path = path
        with self._opened() as file:
            self.header = file.schema_arrow.names

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        from pyarrow import ArrowException
        from pyarrow.parquet import ParquetFile

        with open_seekable(self._path) as file:
            try:
                yield ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            except (ArrowException, OSError, UnicodeDecodeError):
                raise UserError(f"{self.name} is damaged or is not Parquet. Write it again.") from None

    def _raw_blocks(self, places: list[int], size: int) -> Iterator[RawBlock]:
        names = [self.header[place] for place in places]
        first = 1
        with self._opened() as file:
            for batch in file.iter_batches(size, columns=list(set(names)), use_threads=False):
                yield range(first, first + len(batch)), [batch[name].to_pylist() for name in names]
                first += len(batch)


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
