"""A run's worst classes and commonest confusions: short lists, however many classes there are."""

from collections import Counter
from functools import cache
from itertools import product

import pandas as pd

from lexigraph.corpus import split_labels
from lexigraph.reporting.report.document import Cell, ReportTable, number, percent, words
from lexigraph.reporting.report.run import SPLIT_NAMES, Run

LISTED = 10
MIN_ROWS = 5  # below this, a class's F1 is mostly chance

Labels = frozenset[str]


def label_sets(rows: pd.DataFrame, separator: str | None) -> list[tuple[Labels, Labels]]:
    """Each row's true labels and the labels it was given."""
    labels_in = cache(lambda cell: frozenset(split_labels(cell, separator)))
    true, given = (map(labels_in, rows[name].tolist()) for name in ("label", "predicted"))
    return list(zip(true, given, strict=True))


def mistake_tables(run: Run, dataset: str) -> list[ReportTable]:
    pairs = label_sets(run.predictions[run.split], run.separator)
    sizes = Counter(label for true, _ in pairs for label in true)
    guesses = Counter(label for _, given in pairs for label in given)
    hits = Counter(label for true, given in pairs for label in true & given)
    confusions = Counter(pair for true, given in pairs for pair in product(true - given, given - true))

    f1 = {label: 2 * hits[label] / (size + guesses[label]) for label, size in sizes.items()}
    fewest = MIN_ROWS if max(sizes.values()) >= MIN_ROWS else 1
    judged = [label for label, size in sizes.items() if size >= fewest]
    worst = sorted(judged, key=lambda label: (f1[label], -sizes[label], label))[:LISTED]
    commonest = sorted(confusions, key=lambda pair: (-confusions[pair], pair))[:LISTED]
    split = SPLIT_NAMES[run.split]
    tables = [
        ReportTable(
            f"Worst classes: {dataset}",
            words("Class", "Rows", "Precision (%)", "Recall (%)", "F1 (%)"),
            [
                [
                    Cell(label),
                    number(sizes[label]),
                    percent(hits[label] / guesses[label] if guesses[label] else None),
                    percent(hits[label] / sizes[label]),
                    percent(f1[label]),
                ]
                for label in worst
            ],
            f"Lowest F1 among the {len(judged):,} classes with {fewest} or more {split} rows. "
            f"Never right at all: {len(sizes.keys() - hits.keys()):,} of the {len(sizes):,} classes there.",
        ),
        ReportTable(
            f"Commonest confusions: {dataset}",
            words("True class", "Taken for", "Rows", "Of the class (%)"),
            [
                [*words(*pair), number(confusions[pair]), percent(confusions[pair] / sizes[pair[0]])]
                for pair in commonest
            ],
            f"On {split} rows: {sum(map(confusions.__getitem__, commonest)):,} of {confusions.total():,} "
            "confusions, each a label that was missed and one that was given wrongly in the same row.",
        ),
    ]
    return [table for table in tables if table.rows]
