"""The rows that one of two models gets right, and the other wrong."""

from dataclasses import replace

import pandas as pd

from lexigraph.reporting.report.document import Cell, ReportTable, number, percent, words
from lexigraph.reporting.report.scored import Scored

EXAMPLES = 5  # for each side


def disagreement_tables(one: Scored, other: Scored) -> list[ReportTable]:
    """On the rows that both scored, which have the same index in each."""
    left, right = one.rows.align(other.rows, join="inner", axis=0)
    if left.empty:
        return []
    only_left, only_right = left["right"] & ~right["right"], right["right"] & ~left["right"]
    outcomes = {
        "Both are right": left["right"] & right["right"],
        f"Only {one.model} is right": only_left,
        f"Only {other.model} is right": only_right,
        "Both are wrong": ~left["right"] & ~right["right"],
    }
    counts = ReportTable(
        f"Agreement: {one.dataset}",
        words("Outcome", "Rows", "Share (%)"),
        [[Cell(name), number(int(rows.sum())), percent(rows.mean())] for name, rows in outcomes.items()],
    )

    def surest(places: pd.Series) -> pd.Index:
        both = (left["confidence"] * right["confidence"])[one.distinct(left[places]).index]
        return both.nlargest(EXAMPLES).index

    def answer(row: pd.Series) -> Cell:
        verdict = f"{'right' if row['right'] else 'wrong'}, {row['confidence']:.0%} sure"
        return replace(one.label_cell(row["predicted"]), aside=verdict, strong=bool(row["right"]))

    examples = ReportTable(
        f"Disagreements: {one.dataset}",
        [one.text_heading(), *words(one.model, other.model)],
        [
            [one.text_cell(left.loc[place]), answer(left.loc[place]), answer(right.loc[place])]
            for place in (*surest(only_left), *surest(only_right))
        ],
        f"For each model, up to {EXAMPLES} rows that it alone gets right: those where both were surest. "
        "The answer in bold is the row's label.",
    )
    subject = f"{one.name}, against {other.name}, on {len(left):,} {one.split} rows"
    return [replace(table, subject=subject) for table in (counts, examples) if table.rows]
