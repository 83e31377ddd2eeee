"""Finds the header of a sheet or a delimited file, which may lie under a title."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from lexigraph.tables.reader import folded

SEARCHED_ROWS = 50

_NUMBER = re.compile(r"[\d.]+")


class Header(NamedTuple):
    matches: int  # how many of the expected names it has
    width: int  # how many of its cells are filled
    place: int
    is_data: bool = False  # it seems that the file has no header


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> Header:
    """The first row with most of the expected names; failing that, the first of the usual width."""
    names = set(map(folded, expected))
    filled = [[name for name in map(folded, row) if name] for row in rows]
    best = Header(0, 0, 0)
    widest_above = 0
    for place, cells in enumerate(filled):
        matches = len(names.intersection(cells))
        # One match below a row as wide may be a data value, such as the label "text".
        if matches > best.matches and (matches > 1 or len(cells) > widest_above):
            best = Header(matches, len(cells), place)
        widest_above = max(widest_above, len(cells)) if cells else 0
    widths = sorted(filter(None, map(len, filled)))
    if best.matches or not widths:
        return best
    place = next(place for place, cells in enumerate(filled) if len(cells) >= widths[len(widths) // 2])
    first = rows[place]
    repeats_below = any(
        name.strip() and name == cell
        for row in rows[place + 1 :]
        if row != first
        for name, cell in zip(first, row, strict=False)
    )
    return Header(0, len(filled[place]), place, repeats_below or all(map(_NUMBER.fullmatch, filled[place])))
