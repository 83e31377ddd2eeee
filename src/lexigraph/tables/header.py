"""Finds the header of a sheet or a delimited file, which may lie under a title."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from lexigraph.tables.reader import folded

SEARCHED_ROWS = 50


class Header(NamedTuple):
    matches: int  # how many of the expected names it has
    width: int  # how many of its cells are filled
    place: int


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> Header:
    """The first row with most of the expected names; failing that, the first of the widest rows."""
    names = set(map(folded, expected))
    best = Header(0, 0, 0)
    widest_above = 0
    for place, row in enumerate(rows):
        filled = [name for name in map(folded, row) if name]
        matches = len(names.intersection(filled))
        # One match under a row as wide may be a mere value, such as the label "text".
        if matches == 1 and len(filled) <= widest_above:
            matches = 0
        if matches > best.matches or (not best.matches and len(filled) > best.width):
            best = Header(matches, len(filled), place)
        widest_above = max(widest_above, len(filled)) if filled else 0
    return best
