"""A confusion matrix as SVG, written by hand because importing Matplotlib would slow every small run."""

import re
from collections import Counter
from collections.abc import Iterable
from html import escape

import pandas as pd

from lexigraph.reporting.texts import excerpt, printable

LONGEST_NAME = 28  # characters
CELL, LETTER = 29, 7  # pixels

_RIGHT, _WRONG = "#2272b4", "#d9480f"
_OTHERS = ""  # no class has this name


def confusion_picture(classes: pd.DataFrame, confusions: pd.DataFrame, rows_name: str, most: int) -> str:
    """From the tables of `reporting.classes`. It draws `most` classes: those of the commonest confusions."""
    sizes = dict(zip(classes["label"], classes["rows"], strict=True))
    confused = confusions[["label", "predicted"]].to_numpy().ravel()
    drawn = sorted(list(dict.fromkeys([*confused, *sizes]))[:most])
    counts = Counter({(row.label, row.label): round(row.recall * row.rows) for row in classes.itertuples()})
    for label, predicted, number in confusions.itertuples(index=False):
        counts[label, predicted if predicted in drawn else _OTHERS] += number
    rows = [label for label in drawn if label in sizes]
    columns = drawn + [_OTHERS] * any(counts[label, _OTHERS] for label in rows)

    names = {label: name or "any other" for label, name in short_names(columns).items()}
    margin = LETTER * max(map(len, names.values()))
    left, top = max(margin, 80) + 10, int(0.87 * margin) + 76
    subset = f", for {len(rows)} of {len(sizes):,} classes" * (len(rows) < len(sizes))
    parts = [
        _text(8, 18, f"Confusions on {rows_name}{subset}", 'font-size="14" font-weight="bold"'),
        _text(8, 36, "A row is a true class, and a column is what its texts were taken for."),
        _text(8, 52, "The shade is the share of the class: blue if right, orange if wrong."),
    ]
    for place, label in enumerate(columns):
        x, y = left + CELL * place + CELL // 2, top - 6
        parts.append(_text(x, y, names[label], f'transform="rotate(-60 {x} {y})"'))
    for line, label in enumerate(rows):
        y = top + CELL * line
        parts.append(_text(left - 8, y + 19, names[label], 'text-anchor="end"'))
        for place, predicted in enumerate(columns):
            colour = _RIGHT if predicted == label else _WRONG
            parts.append(_cell(left + CELL * place, y, counts[label, predicted], sizes[label], colour))
    # A slanted name reaches half its length to the right.
    ends = (CELL * place + LETTER * len(names[label]) // 2 for place, label in enumerate(columns, 1))
    width, height = max(left + max(ends), 540), top + CELL * len(rows) + 8
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-size="12" '
        f'font-family="sans-serif"><rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )


def _cell(x: int, y: int, count: int, size: int, colour: str) -> str:
    shade = 0.75 * min(count / size, 1) ** 0.5  # the root keeps small shares visible
    box = f'x="{x}" y="{y}" width="{CELL}" height="{CELL}" stroke="#ddd"'
    number = str(count) if count < 10_000 else f"{count / 1000:.0f}k"
    label = _text(x + CELL // 2, y + 19, number, 'text-anchor="middle"') if count else ""
    return f'<rect {box} fill="{colour}" fill-opacity="{shade:.2f}"/>{label}'


def _text(x: int, y: int, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(printable(text))}</text>'


def short_names(labels: Iterable[str]) -> dict[str, str]:
    """The end of each label, which as a rule tells paths apart. Labels that end alike stay whole."""
    tails = {label: _tail(label) for label in labels}
    counts = Counter(tails.values())
    return {label: tail if counts[tail] == 1 else excerpt(label) for label, tail in tails.items()}


def _tail(label: str) -> str:
    if len(label) <= LONGEST_NAME:
        return label
    return "…" + re.sub(r"^[^\s_]{0,12}[\s_]\W*", "", label[1 - LONGEST_NAME :])  # from a whole word
