"""Which kind of column some cells make."""

import math
import re
from collections.abc import Callable, Sequence

from lexigraph.columns.cells import GAPS, WORDS, sample_of
from lexigraph.columns.encoders import Category, Code, ColumnEncoder, Number, Text
from lexigraph.columns.numbers import parse_number
from lexigraph.corpus import without_point_zero

ENCODERS = {encoder.name: encoder for encoder in (Number, Category, Code, Text)}
MOST = 0.8  # of the cells; the rest may be remarks, such as "on request"
CODE_DIGITS = 8  # as in the shortest barcode

_NAMES_AN_ID = re.compile(r"(?i:(\b|_)(id|code|sku|ean|upc|gtin|isbn|zip)|barcode|postcode)$|[a-z]I[dD]$")
_CODE = re.compile(r"\S*[0-9]\S*")


def encoder_for(name: str, cells: Sequence[str], kind: str | None) -> ColumnEncoder:
    """Of the kind given, or else of the kind that the cells suggest."""
    return (ENCODERS[kind] if kind else _inferred(name, cells))()


def _inferred(name: str, cells: Sequence[str]) -> type[ColumnEncoder]:
    sample = list(map(without_point_zero, sample_of([cell for cell in cells if cell not in GAPS])))
    if not sample:
        return Category

    def share(test: Callable[[str], object]) -> float:
        return sum(bool(test(cell)) for cell in sample) / len(sample)

    varied = len(set(sample)) > len(sample) / 2
    if share(str.isdigit) >= MOST:
        if share(lambda cell: len(cell) >= CODE_DIGITS) >= MOST:
            return Code if varied or len(set(sample)) > 100 else Category
        if _NAMES_AN_ID.search(name) or share(lambda cell: cell.isdigit() and cell[0] == "0" != cell) > 0.02:
            return Code if varied else Category
    if share(lambda cell: not math.isnan(parse_number(cell))) >= MOST and not _NAMES_AN_ID.search(name):
        return Number
    if varied and share(_CODE.fullmatch) >= MOST:
        return Code
    words = len(WORDS.transform(sample).ids) / len(sample)
    return Text if words > 3 or (varied and words >= 2) else Category
