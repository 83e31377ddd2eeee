"""A model's worst classes, commonest confusions and surest mistakes: short lists, however many there are."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lexigraph.reporting.classes import class_intervals, confusions, label_sets
from lexigraph.reporting.report.document import Cell, ReportTable, number, percent, with_interval, words
from lexigraph.reporting.report.scored import Scored

LISTED = 10
EXAMPLES = 3  # of a confusion
MIN_ROWS = 5  # below this, a class's F1 is mostly chance


def mistake_tables(scored: Scored) -> list[ReportTable]:
    classes = class_intervals(scored.rows, scored.separator)
    wrong = scored.rows[~scored.rows["right"]].sort_values("confidence", ascending=False, kind="stable")
    confused = confusions(wrong, scored.separator)
    tables = [
        _worst_classes(scored, classes),
        _commonest_confusions(scored, confused, classes.set_index("label")["rows"]),
        _confusion_examples(scored, confused, scored.distinct(wrong)),
        _surest_mistakes(scored, wrong),
    ]
    return [replace(table, subject=scored.subject) for table in tables if table.rows]


def class_table(title: str, scored: Scored, classes: pd.DataFrame, note: str) -> ReportTable:
    """For some rows of `class_intervals`."""

    def share(row: pd.Series, name: str) -> Cell:
        cell = percent(row[name])
        return with_interval(cell, [row[f"{name}_low"], row[f"{name}_high"]], ".0f") if cell.numbers else cell

    return ReportTable(
        title,
        words("Class", "Rows", "Precision (%)", "Recall (%)", "F1 (%)"),
        [
            [
                scored.label_cell(row["label"]),
                number(row["rows"]),
                *(share(row, name) for name in ("precision", "recall")),
                percent(row["f1"]),
            ]
            for _, row in classes.iterrows()
        ],
        f"{note} In brackets, 95% intervals. A class that was never predicted has no precision.",
        scored.subject,
    )


def _worst_classes(scored: Scored, classes: pd.DataFrame) -> ReportTable:
    classes = classes[~classes["label"].isin(list(scored.unknown_classes))]
    fewest = MIN_ROWS if classes["rows"].max() >= MIN_ROWS else 1
    judged = classes[classes["rows"] >= fewest]
    return class_table(
        f"Worst classes: {scored.dataset}",
        scored,
        judged.sort_values("f1", kind="stable")[:LISTED],
        f"Lowest F1 among the {len(judged):,} classes with {fewest} or more {scored.split} rows. "
        f"Never right at all: {(classes['f1'] == 0).sum():,} of the {len(classes):,} classes there."
        + " Classes that the model does not know are left out."
        * bool(scored.unknown_classes),
    )


def _commonest_confusions(scored: Scored, confused: pd.DataFrame, sizes: pd.Series) -> ReportTable:
    return ReportTable(
        f"Commonest confusions: {scored.dataset}",
        words("True class", "Taken for", "Rows", "Of the class (%)"),
        [
            [scored.label_cell(true), scored.label_cell(given), number(rows), percent(rows / sizes[true])]
            for true, given, rows in confused[:LISTED].values
        ],
        f"{confused['rows'][:LISTED].sum():,} of {confused['rows'].sum():,} confusions, each a label that "
        "was missed and one that was given wrongly in the same row.",
    )


def _confusion_examples(scored: Scored, confused: pd.DataFrame, wrong: pd.DataFrame) -> ReportTable:
    errors = [(true - given, given - true) for true, given in label_sets(wrong, scored.separator)]
    rows = []
    for true, given, _ in confused[:LISTED].values:
        places = [place for place, (missed, added) in enumerate(errors) if true in missed and given in added]
        spread = np.linspace(0, len(places) - 1, min(EXAMPLES, len(places))).astype(int)
        for step in spread:
            row = wrong.iloc[places[step]]
            pair = [replace(scored.label_cell(label), repeated=step > 0) for label in (true, given)]
            rows.append([*pair, scored.text_cell(row), percent(row["confidence"])])
    return ReportTable(
        f"Examples of each confusion: {scored.dataset}",
        [*words("True class", "Taken for"), scored.text_heading(), *words("Confidence (%)")],
        rows,
        "Of each confusion above, the row with the highest confidence, the middle one and the lowest.",
    )


def _surest_mistakes(scored: Scored, wrong: pd.DataFrame) -> ReportTable:
    return ReportTable(
        f"Surest mistakes: {scored.dataset}",
        [scored.text_heading(), *words("Label", "Predicted", "Confidence (%)")],
        [
            [
                scored.text_cell(row),
                *map(scored.label_cell, row[["label", "predicted"]]),
                percent(row["confidence"]),
            ]
            for _, row in scored.distinct(wrong)[:LISTED].iterrows()
        ],
        f"The highest confidences among {len(wrong):,} wrong rows. Some may be mistakes in the labels.",
    )
