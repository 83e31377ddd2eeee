"""JSON Lines, and a JSON document that holds a table."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from lexigraph.core.errors import UserError
from lexigraph.tables.files import format_of
from lexigraph.tables.reader import RawBlock, Reader, folded, listed
from lexigraph.tables.text_file import MAX_LINE_CHARACTERS, TextFile

MAX_DOCUMENT_CHARACTERS = 200_000_000

_decode_record = msgspec.json.Decoder(dict[str, Any]).decode


class JsonReader(Reader):
    """JSON Lines are streamed. A document is held whole."""

    def __init__(self, path: Path, expected: Collection[str], encoding: str | None) -> None:
        self.name = str(path)
        maybe_document = format_of(path) == ".json"
        self.file = TextFile(
            path, encoding, MAX_DOCUMENT_CHARACTERS if maybe_document else MAX_LINE_CHARACTERS
        )
        self.notes = self.file.notes
        self._document_rows: list[Any] | None = None
        if maybe_document and not self._is_json_lines():
            self._document_rows = self._rows_of(self._document(), set(map(folded, expected)))
        keys: dict[str, Any] = {}
        for _, record in self._records():  # a key such as the label may first appear in any row
            keys |= record
        if not keys:
            raise UserError(f"{path} is empty. It needs a JSON object for each row.")
        self.header = list(keys)

    @property
    def has_lines(self) -> bool:
        return self._document_rows is None

    def _is_json_lines(self) -> bool:
        """Two lines that each start an object. In a document, a comma or a key would lie between."""
        lines = [(line[0], line[-1]) for line in islice(filter(None, map(str.strip, self.file)), 2)]
        return not lines or (len(lines) == 2 and lines[0] == ("{", "}") and lines[1][0] == "{")

    def _document(self) -> Any:
        content, length = bytearray(), 0
        for chunk in self.file.chunks():
            content += chunk.encode()
            if (length := length + len(chunk)) > MAX_DOCUMENT_CHARACTERS:
                limit = f"{MAX_DOCUMENT_CHARACTERS:,}"
                raise UserError(f"{self.name} is over {limit} characters. Save it as JSON Lines or Parquet.")
        try:
            return msgspec.json.decode(content)
        except msgspec.DecodeError as error:
            byte = re.search(r"\(byte (\d+)\)", str(error))
            line = content.count(b"\n", 0, int(byte[1]) if byte else len(content.rstrip())) + 1
            hint = "JSON allows no comment, trailing comma or NaN: write null for a missing value"
            raise UserError(f"{self.name}, line {line}: {error}. {hint}.") from None
        except RecursionError:
            raise UserError(f"{self.name} is nested too deeply. Flatten it.") from None

    def _rows_of(self, document: Any, expected: set[str]) -> list[Any]:
        """Covers each `orient` of pandas' `to_json` that has column names, and an API's wrapped list."""
        if not isinstance(document, dict):
            return document if isinstance(document, list) else [document]
        if isinstance(names := document.get("columns"), list) and _is_list_of(list, document.get("data")):
            for row, cells in enumerate(document["data"], 1):
                if len(cells) != len(names):
                    raise self.error(row, f"{len(cells)} cell(s) for {len(names)} columns. Make them agree.")
            return [dict(zip(map(str, names), cells, strict=True)) for cells in document["data"]]

        values = list(document.values())
        lists = [key for key, value in document.items() if _is_list_of(dict, value)]
        # A wrapper may have an `id` of its own, and a lone row a list of objects.
        own = _matches(document, expected - {"id"})
        if best := [key for key in lists if _matches(document[key][0], expected) > own]:
            if len(best) > 1:
                raise UserError(f"{self.name} holds several tables: {listed(best)}. Save them as one list.")
            return document[best[0]]
        if len(lists) == 1 and not own:
            return document[lists[0]]
        if _is_list_of(dict, values):
            if _matches(values[0], expected) > _matches(document, expected):  # keyed by row
                return values
            rows = dict.fromkeys(row for column in values for row in column)
            return [{name: column.get(row) for name, column in document.items()} for row in rows]
        if _is_list_of(list, values):
            if len(set(map(len, values))) > 1:
                raise UserError(f"{self.name} has columns of different lengths. Fill the gaps with null.")
            return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
        return [document]

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        if self._document_rows is not None:
            for row, record in enumerate(self._document_rows, 1):
                if not isinstance(record, dict):
                    raise self.error(row, 'not a JSON object. Name the columns, as in {"text": "Steel pan"}.')
                yield row, record
            return
        for row, line in enumerate(self.file, 1):
            try:
                if not line.isspace():
                    yield row, _decode_record(line)
            except msgspec.DecodeError as error:
                hint = "Write one whole object a line, with null for a missing value"
                raise self.error(row, f"not a JSON object ({error}). {hint}.") from None
            except RecursionError:
                raise self.error(row, "the JSON is nested too deeply. Flatten it.") from None

    def _raw_blocks(self, places: list[int], size: int) -> Iterator[RawBlock]:
        keys = [self.header[place] for place in places]
        records = self._records()
        while block := dict(islice(records, size)):
            yield list(block), [[record.get(key) for record in block.values()] for key in keys]


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _matches(record: dict[str, Any], expected: set[str]) -> int:
    return len(expected.intersection(map(folded, record)))
