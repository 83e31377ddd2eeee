"""Tells CSV quoting from double quotes that are part of the text."""

import re
from collections.abc import Iterator

MAX_CELL_CHARACTERS = 10_000_000

LINE_BREAK = re.compile(r"\r\n?|\n")
_QUOTED_CELL = r'"(?:[^"]++|"")*+"'
_QUOTED_ROW = re.compile(rf'(?:(?:{_QUOTED_CELL}|[^"\t\r\n]*+)(?:\t|\r?\n?\Z))++')
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|\A\Z')  # Excel also quotes its list separator


def split_typed_line(line: str, separator: str) -> list[str] | None:
    """The cells of a line where one only begins with a quotation, as `"12" pan` does. None if unclear."""
    other = f"[^{separator}]"
    plain = f'[^"{separator}]'
    cell = re.compile(rf' *+(?:({_QUOTED_CELL}) *|("{plain}*+"{other}*+(?<!")|(?!"){other}*+))[{separator}]')
    line = line.rstrip("\r\n ") + separator
    cells, start = [], 0
    while match := cell.match(line, start):
        cells.append(match[1][1:-1].replace('""', '"') if match[1] else match[2])
        start = match.end()
    return cells if start == len(line) else None


def looks_like_rows(cells: list[str], separator: str, spaced: bool) -> bool:
    """Whether each line of a row that spans several would fit the header, were its quotes mere text.

    A separator before a space is prose, unless the header is `spaced` too.
    """
    if not spaced and any(f"{separator} " in cell for cell in cells if _spans(cell)):
        return False
    joined = separator.join(cell if _spans(cell) else "-" for cell in cells)
    counts = [line.count(separator) for line in LINE_BREAK.split(joined) if line.strip()]
    return len(counts) > 1 and set(counts) == {len(cells) - 1}


def _spans(cell: str) -> bool:
    return "\n" in cell or "\r" in cell


def is_quoted_tsv(lines: Iterator[str], width: int) -> bool:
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
