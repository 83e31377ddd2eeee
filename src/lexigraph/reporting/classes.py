"""Each class's scores, and which classes are taken for which."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import product
from math import nan

import pandas as pd

from lexigraph.core.intervals import wilson
from lexigraph.corpus import split_labels

Labels = frozenset[str]


def label_sets(rows: pd.DataFrame, separator: str | None) -> list[tuple[Labels, Labels]]:
    """Each row's `label` and `predicted` cells, as sets."""
    labels_in = cache(lambda cell: frozenset(split_labels(cell, separator)))
    true, given = (map(labels_in, rows[name].tolist()) for name in ("label", "predicted"))
    return list(zip(true, given, strict=True))


def class_sizes(cells: Sequence[str], training: Sequence[str], separator: str | None) -> list[float]:
    """For each cell, how many `training` cells have its rarest label. NaN if it has none."""
    sizes = Counter(label for cell in training for label in split_labels(cell, separator))
    return [min((sizes[label] for label in split_labels(cell, separator)), default=nan) for cell in cells]


def class_scores(rows: pd.DataFrame, separator: str | None) -> pd.DataFrame:
    """`label`, `rows`, `precision`, `recall` and `f1` of each class that labels a row, largest first.

    A class that was never predicted has a precision of NaN.
    """
    pairs = label_sets(rows, separator)
    sizes = Counter(label for true, _ in pairs for label in true)
    guesses = Counter(label for _, given in pairs for label in given)
    hits = Counter(label for true, given in pairs for label in true & given)
    scores = [
        (
            label,
            size,
            hits[label] / guesses[label] if guesses[label] else nan,
            hits[label] / size,
            2 * hits[label] / (size + guesses[label]),
        )
        for label, size in sorted(sizes.items(), key=lambda item: (-item[1], item[0]))
    ]
    return pd.DataFrame(scores, columns=["label", "rows", "precision", "recall", "f1"])


def class_intervals(rows: pd.DataFrame, separator: str | None) -> pd.DataFrame:
    """`class_scores`, with `predicted_rows` and the 95% intervals of precision and recall."""
    classes = class_scores(rows, separator)
    guesses = Counter(label for _, given in label_sets(rows, separator) for label in given)
    classes["predicted_rows"] = [guesses[label] for label in classes["label"]]
    for name, counts in ("precision", classes["predicted_rows"]), ("recall", classes["rows"]):
        ends = wilson(classes[name].to_numpy(float), counts.to_numpy(float).clip(1))
        classes[f"{name}_low"], classes[f"{name}_high"] = ends
    return classes


def confusions(rows: pd.DataFrame, separator: str | None) -> pd.DataFrame:
    """`label`, `predicted` and `rows`, commonest first.

    A confusion is a label that was missed and one that was given wrongly in the same row.
    """
    pairs = label_sets(rows, separator)
    counts = Counter(pair for true, given in pairs for pair in product(true - given, given - true))
    ranked = sorted(counts, key=lambda pair: (-counts[pair], pair))
    return pd.DataFrame([(*pair, counts[pair]) for pair in ranked], columns=["label", "predicted", "rows"])
