"""Numbers as catalogues write them: $1,299.00, 1.299,00 €, 12 kg, (5.00)."""

import math
import re
from collections.abc import Iterable

import regex

_CURRENCY = r"(?:[A-Za-z]{0,3}\p{Sc}|\p{L}{1,3}\.?\s|USD|EUR|GBP)\s*"
_NUMBER = regex.compile(
    rf"""(?P<minus>[-\u2212(])? \+? \s* (?:{_CURRENCY})? (?P<minus>[-\u2212])?
    (?P<digits> [.,]?[0-9]+ (?: [.,][0-9]+ | [\s'\u2019][0-9]{{3}}(?![0-9]) )* )
    (?P<exponent> [eE][-+]?[0-9]+ )?
    (?: [^0-9]{{0,8}} | [^0-9]{{0,5}} \s[-\u2013]\s .+ )  # a unit, or the upper end of a range
    """,
    regex.VERBOSE,
)
_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_SPACES = re.compile(r"[\s'\u2019]")
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[0-9]{1,3}([.,])(?:[0-9]{2,3}\1)*[0-9]{3}")  # India groups by twos


def parse_number(cell: str, thousands: str = ",") -> float:
    """NaN if the cell holds none. `thousands` is the mark that makes 1,250 or 1.250 a whole number."""
    if thousands != "." and _PLAIN.fullmatch(cell):
        number = float(cell)
    elif found := _NUMBER.fullmatch(cell):
        whole, mark, fraction = _cut(found["digits"], thousands)
        whole = _SPACES.sub("", whole)
        if whole and not whole.isdigit() and (mark in whole or not _GROUPED.fullmatch(whole)):
            return math.nan  # a date or a version
        whole, fraction = re.sub("[.,]", "", whole), _SPACES.sub("", fraction)
        number = float(f"{'-' if found['minus'] else ''}{whole}.{fraction}{found['exponent'] or ''}")
    else:
        return math.nan
    return number if math.isfinite(number) else math.nan


def thousands_mark(cells: Iterable[str]) -> str:
    """What a column's clear cells say of those such as 1,250. It is "" if neither mark groups digits."""
    numbers = [found["digits"] for found in map(_NUMBER.fullmatch, cells) if found]
    commas = points = 0
    for digits in numbers:
        if not _AMBIGUOUS.fullmatch(digits):
            mark = _cut(digits, "")[1]
            commas += mark == "," or digits.count(".") > 1
            points += mark == "." or digits.count(",") > 1
    if commas <= points:
        return ","
    return "." if any(re.search(r"\.[0-9]{3}", digits) for digits in numbers) else ""


def _cut(digits: str, thousands: str) -> tuple[str, str, str]:
    """The whole part, the decimal mark (or a dash if there is none) and the fraction."""
    place = max(digits.rfind("."), digits.rfind(","))
    mark = digits[place]
    if place < 0 or digits.count(mark) > 1 or (mark == thousands and _AMBIGUOUS.fullmatch(digits)):
        return digits, "-", ""
    return digits[:place], mark, digits[place + 1 :]
