"""What is done to the cells of any column."""

from collections.abc import Sequence

import numpy as np

from lexigraph.corpus import numbered, positions
from lexigraph.datasets.table_labels import PLACEHOLDERS
from lexigraph.text.unicode import UnicodeWords

GAPS = frozenset({"", *PLACEHOLDERS})
SAMPLE = 2000
WORDS = UnicodeWords(keep_symbols=True, fold_spellings=True)


def distinct(cells: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The values, and each cell's place among them: -1 for a gap."""
    values = [cell for cell in dict.fromkeys(cells) if cell not in GAPS]
    return values, positions(cells, numbered(values))


def sample_of(cells: list[str]) -> list[str]:
    """At random, since a table's order may have a period."""
    if len(cells) <= SAMPLE:
        return cells
    return [cells[row] for row in np.random.default_rng(0).choice(len(cells), SAMPLE, replace=False)]
