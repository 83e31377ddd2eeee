"""CSV and TSV, read strictly: a row that does not fit the header is an error, never a guess."""

import csv
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial
from itertools import chain, islice, repeat
from operator import itemgetter
from typing import Any

from lexigraph.core.errors import UserError
from lexigraph.tables.files import format_of
from lexigraph.tables.formulas import may_hold_guard, unguard
from lexigraph.tables.header import SEARCHED_ROWS, Header, find_header
from lexigraph.tables.quotes import (
    LINE_BREAK,
    MAX_CELL_CHARACTERS,
    is_quoted_tsv,
    looks_like_rows,
    split_typed_line,
)
from lexigraph.tables.reader import BLOCK_ROWS, RawBlock, Reader
from lexigraph.tables.text_file import TextFile

_MAX_ROWLIKE_BREAKS = 4  # prose does not fit the header by chance across this many line breaks
_QUOTE_HINT = 'Quote the whole cell and double those inside: "a ""b""".'


class DelimitedReader(Reader):
    def __init__(self, file: TextFile, expected: Collection[str]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        self.name = str(file.path)
        self.notes = file.notes
        self.file = file
        head = list(islice(file, SEARCHED_ROWS))

        # The separator is the one that finds the expected names. The file's suffix breaks a tie.
        separators = ",\t;|" if format_of(file.path) == ".csv" else "\t,;|"
        parsed = {separator: self._parse_head(head, separator) for separator in separators}
        headers = {separator: find_header(rows, expected) for separator, (rows, _) in parsed.items()}
        self.separator = max(separators, key=lambda each: _rank(headers[each], parsed[each][0]))
        header = headers[self.separator]
        if not header.width:
            raise UserError(f"{self.name} is empty. It needs a header row and rows under it.")
        rows, starts = parsed[self.separator]
        self.header = list(map(unguard, rows[header.place]))
        self.header_row = header.place + 1
        self.header_is_data = header.is_data
        self._title_lines = starts[header.place]
        self._header_line = head[self._title_lines]
        self._spaced = f"{self.separator} " in self.separator + self._header_line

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

    @cached_property
    def has_literal_quotes(self) -> bool:
        return self.separator == "\t" and not is_quoted_tsv(self._lines(), len(self.header))

    def title_lines(self) -> Iterator[str]:
        return islice(self.file, self._title_lines)

    def records(self) -> Iterator[tuple[int, list[str], str]]:
        """From the header down, empty ones too: each row's number, its cells, and its text in the file."""
        lines = self._lines()
        below = (cells for _, rows, _ in self._parsed_batches(BLOCK_ROWS) for cells in rows)
        for row, cells in enumerate(chain([self.header], below), self.header_row):
            yield row, cells, "".join(islice(lines, _line_count(cells)))

    def _lines(self) -> Iterator[str]:
        return islice(self.file, self._title_lines, None)

    def _raw_blocks(self, places: list[int], size: int) -> Iterator[RawBlock]:
        for first, rows in self._checked_batches(size):
            numbers: range | list[int] = range(first, first + len(rows))
            if not self._all_data(rows):
                numbers = [row for row in numbers if self._is_data(rows[row - first], row)]
                rows = [rows[row - first] for row in numbers]
            yield numbers, [[row[place] for row in rows] for place in places]

    def _parsed_batches(self, size: int) -> Iterator[tuple[int, list[list[str]], bool]]:
        """Batches under the header: the first row's number, the rows, and whether any spans lines."""
        literal = self.has_literal_quotes
        quoting: Any = csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL
        parse = partial(
            csv.reader, delimiter=self.separator, quoting=quoting, skipinitialspace=True, strict=True
        )
        lines = self._lines()
        self._row_by_row(parse, [next(lines)], lines, self.header_row)
        first = self.header_row + 1
        while taken := list(islice(lines, size)):
            text = "".join(taken)
            if (literal or '"' not in text) and not self._spaced and len(text) < MAX_CELL_CHARACTERS:
                bare = map(str.rstrip, taken, repeat("\r\n"))
                rows = list(map(str.split, bare, repeat(self.separator)))  # twice as quick as `csv`
            else:
                try:
                    rows = list(parse(taken))
                except csv.Error:
                    rows = self._row_by_row(parse, taken, lines, first)
                    text = "".join(taken)
            if may_hold_guard(text):
                rows = [list(map(unguard, row)) for row in rows]
            yield first, rows, len(taken) > len(rows)
            first += len(rows)

    def _row_by_row(
        self, parse: Callable[..., Any], taken: list[str], later: Iterator[str], first: int
    ) -> list[list[str]]:
        """The slow path, for literal quotes. A cell left open takes `later` lines, which join `taken`."""

        def lines() -> Iterator[str]:
            yield from taken
            for line in later:
                taken.append(line)
                yield line

        reader = parse(lines())
        rows: list[list[str]] = []
        while (start := reader.line_num) < len(taken):
            try:
                rows.append(next(reader))
            except csv.Error as error:
                one_line = reader.line_num == start + 1 and "field limit" not in str(error)
                cells = split_typed_line(taken[start], self.separator) if one_line else None
                if cells is None or len(cells) != len(self.header):
                    raise self._unparsable(first + len(rows), error) from None
                rows.append(cells)
        return rows

    def _checked_batches(self, size: int) -> Iterator[tuple[int, list[list[str]]]]:
        """Refuses rows joined by stray quotes. A short run passes if the file has real multi-line cells."""
        skip_check = len(self.header) == 1 or self.separator == "\t" or self._header_line.startswith('"')
        limit = _MAX_ROWLIKE_BREAKS * (len(self.header) - 1)
        deferred, has_real_breaks = None, False
        for first, rows, has_breaks in self._parsed_batches(size):
            if has_breaks and not skip_check:
                counts = list(map(str.count, map("".join, rows), repeat(self.separator)))
                to_check = counts if not has_real_breaks or max(counts) >= limit else []
                for row, (cells, count) in enumerate(zip(rows, to_check, strict=False), first):
                    if (has_real_breaks and count < limit) or _line_count(cells) == 1:
                        continue
                    if not looks_like_rows(cells, self.separator, self._spaced):
                        has_real_breaks = True
                    elif count >= limit:
                        raise self._joined_rows(row, cells)
                    else:
                        deferred = deferred or self._joined_rows(row, cells)
            yield first, rows
        if deferred and not has_real_breaks:
            raise deferred

    def _joined_rows(self, row: int, cells: list[str]) -> UserError:
        lines = _line_count(cells)
        hint = f"{_QUOTE_HINT} If they are one row, put quotes round the header's first name."
        return self.error(row, f"a double quote joins {lines} lines that each look like a row. {hint}")

    def _all_data(self, rows: list[list[str]]) -> bool:
        """A quick test that `_is_data` holds for every row."""
        fit = set(map(len, rows)) == {len(self.header)}
        if not fit or self.header in rows:
            return False
        return all(map(str.strip, map(itemgetter(0), rows))) or all(map(str.strip, map("".join, rows)))

    def _is_data(self, cells: list[str], row: int) -> bool:
        """False for an empty row, and for the header again, as in files that were joined."""
        if not "".join(cells).strip() or (cells == self.header and len(cells) > 1):
            return False
        if len(cells) == len(self.header):
            return True
        separator = "tab" if self.separator == "\t" else repr(self.separator)
        hint = (
            f"Put double quotes round a cell that contains a {separator}"
            if len(cells) > len(self.header)
            else "Add the missing cells, delete the row if it is a note, or quote a cell with a line break"
        )
        raise self.error(row, f"{len(cells)} cell(s) where the header has {len(self.header)}. {hint}.")

    def _unparsable(self, row: int, error: csv.Error) -> UserError:
        if "field limit" in str(error):
            limit = f"{csv.field_size_limit():,}"
            return self.error(row, f"a cell is over {limit} characters. Shorten it, or close its quote.")
        return self.error(row, f"a stray double quote. {_QUOTE_HINT}")


def _line_count(cells: list[str]) -> int:
    return 1 + len(LINE_BREAK.findall(" ".join(cells)))


def _rank(header: Header, rows: list[list[str]]) -> tuple[int, float]:
    """Without a known name, the best separator splits the most rows as it does the header."""
    if header.matches or header.width < 2:
        return header.matches, 0 if header.matches else 0.5
    below = [row for row in rows[header.place :] if row]
    same_width = sum(len(row) == len(below[0]) for row in below)
    return 0, same_width / sum(map(bool, rows))
