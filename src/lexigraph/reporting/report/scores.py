"""Models by datasets, and who won."""

from collections.abc import Callable

from lexigraph.core.console import counted
from lexigraph.reporting.report import charts
from lexigraph.reporting.report.document import (
    Answer,
    Cell,
    Picture,
    ReportTable,
    mean_and_spread,
    number,
    words,
)
from lexigraph.reporting.report.grouping import Group, settings_text, shared_settings
from lexigraph.reporting.report.lead import RULE, Lead
from lexigraph.reporting.report.published import published_accuracy
from lexigraph.reporting.report.run import SPLIT_NAMES
from lexigraph.reporting.report.study import Column, Study

MAX_DRAWN = 15


def results_table(study: Study) -> ReportTable:
    seeds = {len(group.runs) for group in study.groups}

    def cell(group: Group, column: Column) -> Cell:
        cell = mean_and_spread(group.scores)
        cell.strong = len(column.contenders) > 1 and group is column.contenders[0]
        asides = [counted(len(group.runs), "seed")] * (len(seeds) > 1)
        if (paper := published_accuracy(group.first)) is not None:
            cell.numbers["paper"] = paper
            asides.append(f"paper {paper:.2f}")
        cell.aside = ", ".join(asides)
        return cell

    over = "seeds" if len(seeds) > 1 else counted(max(seeds), "seed")
    notes = [
        "Per cent, from one seed." if seeds == {1} else f"Per cent: mean ± standard deviation over {over}."
    ]
    if shared := shared_settings(study.groups):
        notes.append(f"Every run has {settings_text(shared)}.")
    if any(run.split == "val" for run in study.runs):
        notes.append("Validation scores guided training, so they tend to run higher than test scores.")
    if any(run.noise for run in study.runs):
        notes.append("Several noise levels are scored here at the first. Only the least noised rows can win.")
    if any(run.synthetic for run in study.runs):
        notes.append("Scores on synthetic data say nothing about real data.")
    header = [Cell(column.dataset, column.first.measure) for column in study.columns]
    return ReportTable("Results", [Cell("Model"), *header], _grid(study, cell), " ".join(notes))


def macro_f1_table(study: Study) -> ReportTable:
    def cell(group: Group, column: Column) -> Cell:
        key = f"{column.first.split}/macro_f1"
        return mean_and_spread([run.metrics[key] for run in group.runs if key in run.metrics])

    header = [Cell(column.dataset, f"{SPLIT_NAMES[column.first.split]} macro F1") for column in study.columns]
    note = "Per cent. Every class counts the same here, however few rows it has."
    return ReportTable("Macro F1", [Cell("Model"), *header], _grid(study, cell), note)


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
        score = Cell(f"{best.mean:.2%}", f"{column.first.measure}, {counted(len(best.runs), 'seed')}")
        answers.append(Answer(column.dataset, study.name_cell(best), score, verdict))
    header = words("Dataset", "Best", "Second", "Lead", "Seed margin", "Row margin", "Noise", "Verdict")
    return answers, ReportTable("Lead against noise", header, rows, f"In percentage points. {RULE}")


def seed_pictures(study: Study) -> list[Picture]:
    return [
        _seed_picture(study, column)
        for column in study.columns
        if len(column.contenders) > 1 and any(len(group.runs) > 1 for group in column.contenders)
    ]


def _seed_picture(study: Study, column: Column) -> Picture:
    groups = column.contenders[:MAX_DRAWN]
    labels = [charts.wrapped(group.label) for group in groups]
    height = 0.7 + len(groups) * (0.1 + 0.17 * max(len(label.splitlines()) for label in labels))
    papers = [published_accuracy(group.first) for group in groups]
    with charts.drawing(f"Each seed: {column.title}", height=height, narrow=True) as (picture, (axes,)):
        for place, (group, paper) in enumerate(zip(groups, papers, strict=True)):
            style, scores = study.styles[group.first.model], [100 * score for score in group.scores]
            axes.plot(scores, [place] * len(scores), style.marker, color=style.colour, alpha=0.7, ms=7, mew=0)
            if paper is not None:
                axes.plot(paper, place, "|", color=charts.INK, ms=12, mew=1.5)
        axes.set_yticks(range(len(groups)), labels, color=charts.INK)
        axes.set(xlabel=f"{column.first.measure} (%)", ylim=(len(groups) - 0.4, -0.6))
    notes = ["A bar is the paper's figure."] * any(papers)
    picture.note = " ".join(notes + [f"The best {MAX_DRAWN} rows."] * (len(column.contenders) > MAX_DRAWN))
    return picture
