"""An evaluation's report, made of the same pieces as a run's."""

import dataclasses

import pandas as pd

from lexigraph.assessment import findings
from lexigraph.assessment.assessment import Assessment, accepted_at, outcome_of
from lexigraph.assessment.destination import CLASSES
from lexigraph.core.console import counted
from lexigraph.core.metrics import MOST_LEVELS
from lexigraph.reporting.classes import confusions
from lexigraph.reporting.report.breakdown import BY_CLASS_SIZE, BY_LINKS, Entrant, breakdown_blocks
from lexigraph.reporting.report.charts import Style, styles_for
from lexigraph.reporting.report.coverage import coverage_blocks, recorded_targets
from lexigraph.reporting.report.document import (
    Answer,
    Cell,
    Element,
    Report,
    ReportTable,
    Section,
    number,
    percent,
    with_interval,
    words,
)
from lexigraph.reporting.report.mistakes import class_table, mistake_tables
from lexigraph.reporting.report.scored import Scored
from lexigraph.reporting.report.scores import MEASURES, RANKING

MOST_CLASSES, MOST_UNKNOWN = 100, 20  # that a table lists

_SCORES = {
    **{key: name[0].upper() + name[1:] for key, name in MEASURES.items()},
    **RANKING,
    "accuracy_without_twins": "Accuracy without copies of training rows",
    "accuracy_of_known_classes": "Accuracy without unknown classes",
    "accuracy_of_known_classes_without_twins": "Accuracy without either",
    **{f"accuracy_level_{depth}": f"Accuracy down to level {depth}" for depth in range(1, MOST_LEVELS + 1)},
}


def page(assessment: Assessment, classes: pd.DataFrame, model: str, subtitle: str, texts: bool) -> Report:
    pipeline, table = assessment.pipeline, assessment.table.path.name
    rows = assessment.rows if texts else assessment.rows.drop(columns="text")
    separators = pipeline.task.label_separator, pipeline.columns.path_separator
    scored = Scored(model, table, "test", rows, *separators, unknown_classes=assessment.unknown_classes)
    style = styles_for([model])[model]
    breakdowns = [
        dataclasses.replace(block, subject=scored.subject)
        for by in (BY_CLASS_SIZE, BY_LINKS)
        for block in breakdown_blocks(by, [Entrant(Cell(model), style, [rows])], table, scored.split)
    ]
    shown = f"The {MOST_CLASSES} largest of {len(classes):,}. " * (len(classes) > MOST_CLASSES)
    note = f"{shown}{CLASSES} has every class that labels a row."
    sections = [
        Section("Findings", [*findings.remarks(assessment), *findings.advice(assessment)]),
        Section("Scores", [_score_table(assessment, scored), *breakdowns]),
        Section("Confidence", _confidence_blocks(assessment, scored, style)),
        Section("Unknown classes", _unknown_tables(assessment, scored)),
        Section("Mistakes", mistake_tables(scored)),
        Section("Each class", [class_table("Each class", scored, classes[:MOST_CLASSES], note)]),
    ]
    return Report(table, subtitle, _answers(assessment, scored), sections)


def _answers(assessment: Assessment, scored: Scored) -> list[Answer]:
    key, new = "micro_f1" if scored.separator else "accuracy", assessment.new_texts
    score, low, high = (assessment.metrics[f"test/{key}{end}"] for end in ("", "_low", "_high"))
    basis = f"{MEASURES[key]}, 95% interval {100 * low:.1f}–{high:.1%}"
    wrong = f"It gets {counted(int((~scored.rows['right']).sum()), 'row')} wrong."
    if "test/accuracy_without_twins" in assessment.metrics:
        wrong += f" Without the copies of training rows, {new['right'].mean():.2%} are right."
    labelled = counted(len(scored.rows), "labelled row")
    answers = [Answer(labelled, Cell(scored.model), Cell(f"{score:.2%}", basis), wrong)]
    judged = labelled if len(new) == len(scored.rows) else f"{counted(len(new), 'row')} new to the model"
    measures = "mean confidence", "accuracy of the accepted rows"
    for verdict, measure in zip(findings.verdicts(new, assessment.target), measures, strict=False):
        figure = Cell("–" if verdict.figure is None else f"{verdict.figure:.1%}", measure)
        answers.append(Answer(judged, Cell(verdict.headline), figure, verdict.evidence))
    return answers


def _score_table(assessment: Assessment, scored: Scored) -> ReportTable:
    metrics = assessment.metrics
    keys = [key for key in _SCORES if f"test/{key}" in metrics and (key != "micro_f1" or scored.separator)]
    rows = []
    for key in keys:
        score, *ends = (metrics[f"test/{key}{end}"] for end in ("", "_low", "_high"))
        rows.append([Cell(_SCORES[key]), with_interval(percent(score), ends)])
    note = "In brackets, a 95% interval: how far the score might move on other rows of this kind."
    note += " Accuracy is the share of rows whose whole set of labels is right." * bool(scored.separator)
    return ReportTable("Scores", words("Score", "Per cent"), rows, note)


def _confidence_blocks(assessment: Assessment, scored: Scored, style: Style) -> list[Element]:
    if not len(rows := assessment.new_texts):
        return []
    outcomes = {target: outcome_of(rows, target) for target in assessment.reviews}
    targets = recorded_targets(
        {
            f"target/{target}/{name}": value
            for target, each in outcomes.items()
            for name, value in each.items()
        }
    )
    copies = ["Copies of training rows are left out here."] * (len(rows) < len(scored.rows))
    return [*copies, *coverage_blocks(dataclasses.replace(scored, rows=rows), targets, style)]


def _unknown_tables(assessment: Assessment, scored: Scored) -> list[ReportTable]:
    if not len(rows := scored.rows[scored.rows["unknown_class"]]):
        return []
    sizes = findings.unknown_class_counts(assessment, rows)
    accepted = findings.unknown_class_counts(assessment, rows[rows[accepted_at(assessment.target)]])
    confused = confusions(rows, scored.separator).drop_duplicates("label")
    taken_for = dict(zip(confused["label"], map(scored.label_cell, confused["predicted"]), strict=True))
    table = ReportTable(
        "Unknown classes",
        words("Class", "Rows", "Accepted", "Most often taken for"),
        [
            [scored.label_cell(name), number(size), number(accepted[name]), taken_for.get(name, Cell("–"))]
            for name, size in sizes.most_common(MOST_UNKNOWN)
        ],
        f"The {MOST_UNKNOWN} largest of {len(sizes):,}. "
        * (len(sizes) > MOST_UNKNOWN)
        + "The model cannot give these labels: each is a new class, or a slip in the spelling. A row that "
        f"the {100 * assessment.target:g}% target accepts gets a wrong label without review.",
    )
    return [table]
