"""Models by datasets, and who won."""

from collections.abc import Callable
from statistics import fmean

import numpy as np

from lexigraph.core.console import counted
from lexigraph.core.metrics import MOST_LEVELS
from lexigraph.reporting.report import charts
from lexigraph.reporting.report.document import (
    Answer,
    Cell,
    Picture,
    ReportTable,
    mean_and_spread,
    number,
    with_interval,
    words,
)
from lexigraph.reporting.report.grouping import Group, settings_text, shared_settings
from lexigraph.reporting.report.lead import RULE, Lead
from lexigraph.reporting.report.published import published_accuracy
from lexigraph.reporting.report.run import SPLIT_NAMES
from lexigraph.reporting.report.study import Column, Study

MAX_DRAWN = 15
EXPECTED = "unlabelled/expected_accuracy"

MEASURES = {"accuracy": "accuracy", "micro_f1": "micro F1", "macro_f1": "macro F1"}
RANKING = {"precision_at_1": "P@1", "precision_at_5": "P@5", "ndcg_at_5": "nDCG@5"}
INTERVALS_NOTE = (
    "In brackets, one run's 95% interval over rows: how far its score might move on other rows of this kind."
)


def results_table(study: Study) -> ReportTable:
    seeds = {len(group.runs) for group in study.groups}

    def cell(group: Group, column: Column) -> Cell:
        cell = _score_cell(group, group.first.key)
        cell.strong = len(column.contenders) > 1 and group is column.contenders[0]
        asides = [cell.aside] * bool(cell.aside) + [counted(len(group.runs), "seed")] * (len(seeds) > 1)
        if (paper := published_accuracy(group.first)) is not None:
            cell.numbers["paper"] = paper
            asides.append(f"paper {paper:.2f}")
        cell.aside = ", ".join(asides)
        return cell

    rows = _grid(study, cell)
    notes = [_units(study.groups, rows)]
    if shared := shared_settings(study.groups):
        notes.append(f"Every run has {settings_text(shared)}.")
    if any(run.split == "val" for run in study.runs):
        notes.append("Validation scores guided training, so they tend to run higher than test scores.")
    if any(run.noise for run in study.runs):
        notes.append("Several noise levels are scored here at the first. Only the least noised rows can win.")
    if any(run.synthetic for run in study.runs):
        notes.append("Scores on synthetic data say nothing about real data.")
    header = [Cell(column.dataset, column.first.measure) for column in study.columns]
    return ReportTable("Results", [Cell("Model"), *header], rows, " ".join(notes))


def macro_f1_table(study: Study) -> ReportTable:
    rows = _grid(study, lambda group, column: _score_cell(group, f"{column.first.split}/macro_f1"))
    header = [Cell(column.dataset, f"{SPLIT_NAMES[column.first.split]} macro F1") for column in study.columns]
    note = f"Every class counts the same here, however few rows it has. {_units(study.groups, rows)}"
    return ReportTable("Macro F1", [Cell("Model"), *header], rows, note)


def further_tables(study: Study) -> list[ReportTable]:
    tables = (make(study, column) for column in study.columns for make in (_further_table, _level_table))
    return [table for table in tables if len(table.header) > 1]


def _further_table(study: Study, column: Column) -> ReportTable:
    """The scores that the two main tables lack."""
    first, groups = column.first, column.groups
    headings = {
        f"{split}/{metric}": Cell(SPLIT_NAMES[split].capitalize(), name)
        for split in dict.fromkeys((first.split, "val"))
        for metric, name in MEASURES.items()
        if (metric != "micro_f1" or first.separator)  # with one label a row, it is the accuracy
        and (split != first.split or metric not in (first.metric, "macro_f1"))
    }
    headings |= {
        f"{first.split}/{key}": Cell(SPLIT_NAMES[first.split].capitalize(), name)
        for key, name in (RANKING | {"accuracy_without_twins": "accuracy without twins"}).items()
    }
    headings[EXPECTED] = Cell("Unlabelled rows", "expected accuracy")
    table = _metric_table(f"Further scores: {column.title}", study, column, headings)
    if first.separator:
        table.note += " Accuracy is the share of rows whose whole set of labels is right."
    if twins := max(
        (count for group in groups for count in group.figures(f"{first.split}/twins")), default=0
    ):
        rows = f"{first.scored_rows:,} {SPLIT_NAMES[first.split]} rows"
        table.note += f" {twins:,.0f} of the {rows} have a twin: a copy in training."
    if any(group.figures(EXPECTED) for group in groups):
        table.note += (
            " The expected accuracy is an estimate, and its brackets hold the estimate's 95% interval."
        )
    return table


def _level_table(study: Study, column: Column) -> ReportTable:
    split, depths = column.first.split, range(1, MOST_LEVELS + 1)
    headings = {f"{split}/accuracy_level_{depth}": Cell(counted(depth, "level")) for depth in depths}
    table = _metric_table(f"Accuracy by level: {column.title}", study, column, headings)
    table.subject = f"The {SPLIT_NAMES[split]} rows whose paths are right down to each level"
    return table


def _metric_table(title: str, study: Study, column: Column, headings: dict[str, Cell]) -> ReportTable:
    """With a column for each of these metrics that any run has."""
    keys = [key for key in headings if any(group.figures(key) for group in column.groups)]
    rows = [[study.name_cell(group), *(_score_cell(group, key) for key in keys)] for group in column.groups]
    header = [Cell("Model"), *map(headings.__getitem__, keys)]
    return ReportTable(title, header, rows, _units(column.groups, rows))


def _score_cell(group: Group, key: str) -> Cell:
    return with_interval(mean_and_spread(group.figures(key)), group.interval(key))


def _units(groups: list[Group], rows: list[list[Cell]]) -> str:
    seeds = {len(group.runs) for group in groups}
    over = "seeds" if len(seeds) > 1 else counted(max(seeds), "seed")
    units = (
        "Per cent, from one seed." if seeds == {1} else f"Per cent: mean ± standard deviation over {over}."
    )
    return units + f" {INTERVALS_NOTE}" * any("low" in cell.numbers for row in rows for cell in row)


def _grid(study: Study, cell: Callable[[Group, Column], Cell]) -> list[list[Cell]]:
    return [
        [
            study.name_cell(row[0]),
            *(
                next((cell(group, column) for group in row if group in column.groups), number(None))
                for column in study.columns
            ),
        ]
        for row in study.rows
    ]


def answers_and_leads(study: Study) -> tuple[list[Answer], ReportTable]:
    answers, rows = [], []
    for column in study.columns:
        best, *others = column.contenders
        verdict = "There is no other model to compare it with."
        if others:
            lead = Lead.between(best, others[0])
            verdict = f"{100 * lead.size:.2f} points ahead of {others[0].label}: {lead.verdict}."
            if lead.size < 1e-9:
                verdict = f"Tied with {others[0].label}."
            sizes = lead.size, lead.seed_margin, lead.row_margin, lead.noise
            rows.append(
                [
                    Cell(column.title),
                    *map(study.name_cell, (best, others[0])),
                    *(number(size and 100 * size, ".2f") for size in sizes),
                    Cell(lead.verdict),
                ]
            )
        if expected := best.figures(EXPECTED):
            verdict += f" Expect {fmean(expected):.1%} on the unlabelled rows{within(best, EXPECTED)}."
        basis = f"{column.first.measure}, {counted(len(best.runs), 'seed')}{within(best, best.first.key)}"
        score = Cell(f"{best.mean:.2%}", basis)
        answers.append(Answer(column.dataset, study.name_cell(best), score, verdict))
    header = words("Dataset", "Best", "Second", "Lead", "Seed margin", "Row margin", "Noise", "Verdict")
    return answers, ReportTable("Lead against noise", header, rows, f"In percentage points. {RULE}")


def within(group: Group, key: str) -> str:
    ends = group.interval(key)
    return f", 95% interval {100 * ends[0]:.1f}–{ends[1]:.1%}" if ends else ""


def seed_pictures(study: Study) -> list[Picture]:
    return [
        _seed_picture(study, column)
        for column in study.columns
        if len(column.contenders) > 1 and any(len(group.runs) > 1 for group in column.contenders)
    ]


def _seed_picture(study: Study, column: Column) -> Picture:
    groups = column.contenders[:MAX_DRAWN]
    labels = [charts.wrapped(group.label, 24) for group in groups]
    heights = np.array([0.15 + 0.17 * len(label.splitlines()) for label in labels])  # inches
    places, height = heights.cumsum() - heights / 2, heights.sum()
    papers = [published_accuracy(group.first) for group in groups]
    with charts.drawing(f"Each seed: {column.title}", height=0.7 + height) as (picture, axes):
        for place, group, paper in zip(places, groups, papers, strict=True):
            style, scores = study.styles[group.first.model], [100 * score for score in group.scores]
            if ends := group.interval(group.first.key):
                axes.hlines(place, 100 * ends[0], 100 * ends[1], style.colour, linewidth=9, alpha=0.18)
            axes.plot(scores, [place] * len(scores), style.marker, color=style.colour, alpha=0.7, ms=7, mew=0)
            if paper is not None:
                axes.plot(paper, place, "|", color=charts.INK, ms=12, mew=1.5)
        axes.locator_params(axis="x", nbins=4)
        axes.set_yticks(places, labels, color=charts.INK)
        axes.set(xlabel=f"{column.first.measure} (%)", ylim=(height, 0))
    notes = ["A mark is one seed."]
    notes += ["A band is one run's 95% interval over rows."] * any(
        group.interval(group.first.key) for group in groups
    )
    notes += ["An upright stroke is the paper's figure."] * any(papers)
    picture.note = " ".join(notes + [f"The best {MAX_DRAWN} rows."] * (len(column.contenders) > MAX_DRAWN))
    return picture
