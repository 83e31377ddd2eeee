"""CSV and TSV, read strictly: a row that does not fit the header is an error, never a guess."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from lexigraph.errors import UserError
from lexigraph.tables.files import encoding_notes, encoding_of, format_of, open_text
from lexigraph.tables.header import SEARCHED_ROWS, find_header
from lexigraph.tables.reader import RawBlock, Reader

MAX_CELL_CHARACTERS = 10_000_000

_QUOTED_CELL = r'"(?:[^"]++|"")*+"'
_QUOTED_ROW = re.compile(rf'(?:(?:{_QUOTED_CELL}|[^"\t\r\n]*+)(?:\t|\r?\n?\Z))++')
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|\A\Z')  # Excel also quotes its list separator


class DelimitedReader(Reader):
    def __init__(self, path: Path, expected: Collection[str], encoding: str | None) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        self.name = str(path)
        self._path = path
        self._encoding = encoding_of(path, encoding)
        self.notes = encoding_notes(path, self._encoding)
        with open_text(path, self._encoding) as file:
            head = list(islice(file, SEARCHED_ROWS))

        # The separator is the one that reveals the expected names. A tie goes to the suffix's own.
        separators = ",\t;|" if format_of(path) == ".csv" else "\t,;|"
        parsed = {separator: self._parse_head(head, separator) for separator in separators}
        headers = {separator: find_header(rows, expected) for separator, (rows, _) in parsed.items()}
        self._separator = max(separators, key=lambda separator: _rank(*headers[separator]))
        header = headers[self._separator]
        if not header.width:
            raise UserError(f"{path} is empty. It needs a header row and rows under it.")
        rows, starts = parsed[self._separator]
        self.header = rows[header.place]
        self.header_row = header.place + 1
        self._title_lines = starts[header.place]

    def _parse_head(self, lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
        """Rows, and the line that each starts on."""
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows, starts = [], [0]
        try:
            for row in reader:
                rows.append(row)
                starts.append(reader.line_num)
        except csv.Error as error:
            raise self._unparsable(len(rows) + 1, error) from None
        return rows, starts

    def _lines(self) -> Iterator[str]:
        with open_text(self._path, self._encoding) as file:
            yield from islice(file, self._title_lines, None)

    def _raw_blocks(self, places: list[int], size: int) -> Iterator[RawBlock]:
        literal = self._separator == "\t" and not _is_quoted_tsv(self._lines(), len(self.header))
        with open_text(self._path, self._encoding) as file:
            reader = csv.reader(
                islice(file, self._title_lines, None),
                delimiter=self._separator,
                quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
                skipinitialspace=True,
                strict=True,
            )
            first = self.header_row
            self._take(reader, 1, first)
            first += 1
            while rows := self._take(reader, size, first):
                numbers = range(first, first + len(rows))
                first += len(rows)
                if not self._all_data(rows):
                    kept = [row - numbers[0] for row in numbers if self._is_data(rows[row - numbers[0]], row)]
                    yield [numbers[i] for i in kept], [[rows[i][place] for i in kept] for place in places]
                else:
                    yield numbers, [[row[place] for row in rows] for place in places]

    def _take(self, reader: Iterator[list[str]], size: int, first: int) -> list[list[str]]:
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, size))
        except csv.Error as error:
            raise self._unparsable(first + len(rows), error) from None
        return rows

    def _all_data(self, rows: list[list[str]]) -> bool:
        """A quick test that `_is_data` holds for every row."""
        fit = set(map(len, rows)) == {len(self.header)}
        return fit and self.header not in rows and all(map(str.strip, map("".join, rows)))

    def _is_data(self, cells: list[str], row: int) -> bool:
        """False for an empty row, and for the header again, as in files that were joined."""
        if not "".join(cells).strip() or (cells == self.header and len(cells) > 1):
            return False
        if len(cells) == len(self.header):
            return True
        separator = "tab" if self._separator == "\t" else repr(self._separator)
        mend = (
            f"Put double quotes round a cell that contains a {separator}"
            if len(cells) > len(self.header)
            else "Add the missing cells, delete the row if it is a note, or quote a cell with a line break"
        )
        raise self.error(row, f"{len(cells)} cell(s) where the header has {len(self.header)}. {mend}.")

    def _unparsable(self, row: int, error: csv.Error) -> UserError:
        if "field limit" in str(error):
            limit = f"{csv.field_size_limit():,}"
            return self.error(row, f"a cell is over {limit} characters. Shorten it, or close its quote.")
        return self.error(
            row, 'a stray double quote. Quote the whole cell and double those inside: "a ""b""".'
        )


def _rank(matches: int, width: int, place: int) -> tuple[int, int]:
    return matches, 0 if matches else width


def _is_quoted_tsv(lines: Iterator[str], width: int) -> bool:
    """Whether a program quoted this file's cells, as Excel and pandas do. In most TSVs a quote is text.

    It did if every quote in the file is where a program would put it, and one had reason to be there.
    """
    had_reason = False
    for number, line in enumerate(lines):
        if '"' not in line:
            continue
        spanned, quotes, length = [line], line.count('"'), len(line)
        while quotes % 2 and length < MAX_CELL_CHARACTERS and (line := next(lines, "")):
            spanned.append(line)
            quotes += line.count('"')
            length += len(line)
        row = "".join(spanned)
        whole_rows = len(spanned) > 1 and width > 1 and all(part.count("\t") == width - 1 for part in spanned)
        if whole_rows or not _QUOTED_ROW.fullmatch(row):
            return False
        cells = (cell[1:-1] for cell in re.findall(_QUOTED_CELL, row))
        had_reason = had_reason or number == 0 or any(map(_NEEDS_QUOTES.search, cells))
    return had_reason
