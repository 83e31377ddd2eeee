"""A sheet's rows and cells as XML text. A tree of a large sheet would take gigabytes."""

import math
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from lexigraph.core.errors import UserError
from lexigraph.tables.reader import quoted

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767
MAX_DIGITS = 15  # a longer whole number would be rounded, so it is stored as text

_ROW = re.compile(rb"<((?:\w+:)?row)\b([^>]*?)(/?)>")
_ROW_NUMBER = re.compile(rb"""\sr=["'](\d+)["']""")
_CELL = re.compile(
    rb"""(<((?:\w+:)?c)\b(?:[^>]*?\sr=["']([A-Z]+)\d+["'])?[^>]*+(?:(?<=/)>|>\s*+((?:[^<]++|<(?!/\2>))*+)</\2>))"""
)
_LETTERS = re.compile(rb"""<(?:\w+:)?c r=["']([A-Z]+)""")
_CORNER = re.compile(r"\$?([A-Z]+)\$?(\d+)")
# What XML cannot hold is written _xHHHH_, and so text that looks like that needs an escape itself.
_SPECIAL = re.compile(r"[&<>\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}


@cache
def column_number(letters: bytes) -> int:
    """From 0, for A."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


@cache
def column_letters(number: int) -> str:
    return (column_letters(number // 26 - 1) if number >= 26 else "") + chr(65 + number % 26)


class Area(NamedTuple):
    """Columns count from 0 and rows from 1. Both ends are inside."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, reference: str) -> "Area":
        corners = [(column_number(letters.encode()), int(row)) for letters, row in _CORNER.findall(reference)]
        return cls(*corners[0], *corners[-1]) if corners else cls(0, 1, 0, 1)

    def reference(self, sign: str = "") -> str:
        corners = (self.left, self.top), (self.right, self.bottom)
        return ":".join(f"{sign}{column_letters(column)}{sign}{row}" for column, row in corners)

    def meets(self, other: "Area") -> bool:
        across = self.left <= other.right and other.left <= self.right
        return across and self.top <= other.bottom and other.top <= self.bottom


class Row(NamedTuple):
    number: int
    attributes: bytes  # less its number
    content: bytes

    def cells(self) -> Iterator[tuple[int, bytes, bytes]]:
        """Each cell's column, XML and content. A cell that left its place unsaid is given it."""
        column = -1
        for xml, tag, letters, content in _CELL.findall(self.content):
            column = column_number(letters) if letters else column + 1
            if not letters:
                xml = xml.replace(tag, tag + f' r="{column_letters(column)}{self.number}"'.encode(), 1)
            yield column, xml, content

    def ends_before(self, column: int, prefix: bytes) -> bool:
        """A quick look at the last cell. It may be False though the row does."""
        last = _LETTERS.match(self.content, self.content.rfind(b"<%bc" % prefix))
        return bool(last and column_number(last[1]) < column)


def rows_in(xml: bytes, span: range) -> Iterator[Row]:
    number, start = 0, span.start
    while found := _ROW.search(xml, start, span.stop):
        start = found.end() if found[3] else xml.index(b"</%b>" % found[1], found.end())
        given = _ROW_NUMBER.search(found[2])
        number = int(given[1]) if given else number + 1
        yield Row(number, found[2].replace(given[0], b"") if given else found[2], xml[found.end() : start])


def cell_xml(prefix: str, column: int, row: int, value: Any, style: int) -> str:
    """Text is stored as text, so nothing in it is ever run as a formula. `prefix` is the sheet's own."""
    if value is None or value == "" or value != value:
        return ""
    start = f'<{prefix}c r="{column_letters(column)}{row}" s="{style}"'
    if not isinstance(value, str):
        if isinstance(value, bool):
            return f'{start} t="b"><{prefix}v>{value:d}</{prefix}v></{prefix}c>'
        if math.isfinite(value) if isinstance(value, float) else abs(value) < 10**MAX_DIGITS:
            return f"{start}><{prefix}v>{value}</{prefix}v></{prefix}c>"
    if len(text := str(value)) > MAX_CHARACTERS:
        raise UserError(
            f"A workbook's cell holds {MAX_CHARACTERS:,} characters, and {quoted(text)} has more."
        )
    if not text.isprintable() or "&" in text or "<" in text or ">" in text or "_x" in text:  # for speed
        text = _SPECIAL.sub(lambda found: _ENTITIES.get(found[0]) or f"_x{ord(found[0]):04X}_", text)
    inner = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return f'{start} t="inlineStr">{inner}</{prefix}c>'
