"""Writes an evaluation's folder, and says what it found."""

import textwrap
from pathlib import Path
from typing import Any

import pandas as pd

from lexigraph.assessment import findings
from lexigraph.assessment.assessment import Assessment
from lexigraph.assessment.destination import CLASSES, RECORD, new_folder
from lexigraph.assessment.page import page
from lexigraph.core.console import counted
from lexigraph.experiments.summary import score_lines
from lexigraph.reporting import run_folder
from lexigraph.reporting.classes import class_intervals
from lexigraph.reporting.report import formats
from lexigraph.reporting.texts import printable
from lexigraph.tables.writing import write_table

_COLUMNS = ("id", "text", "label", "predicted", "confidence", "right", "status", "unknown_class", "twin")
_LINE = 110  # characters


def deliver(assessment: Assessment, model: Path, output: Path | None, texts: bool) -> str:
    """`model` is the saved model's folder. Returns the closing lines."""
    pipeline, table, rows = assessment.pipeline, assessment.table, assessment.rows
    name = _name(model)
    opening = f"{name} on {counted(len(rows), 'labelled row')} of {table.path.name}"
    if unlabelled := int(assessment.metrics["test/unlabelled_rows"]):
        opening += f", leaving out {unlabelled:,} without a label"
    classes = class_intervals(rows, pipeline.task.label_separator)
    report = page(assessment, classes, name, opening, texts)

    folder = output or new_folder(table.path)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / run_folder.METRICS).unlink(missing_ok=True)  # as in a run's, it marks a complete folder
    record = {"model": str(model.resolve()), "table": str(table.path.resolve())}
    record |= {"label_column": table.label_column}
    run_folder.write_json(folder / RECORD, {**record, "target_accuracy": assessment.target})
    left_out = ["text"] * (not texts) + ["twin"] * (not pipeline.confidence.twins)
    _write(folder / run_folder.PREDICTIONS, rows[[name for name in _COLUMNS if name not in left_out]])
    _write(folder / CLASSES, classes.assign(known=~classes["label"].isin(assessment.unknown_classes)))
    written = formats.write(report, folder)
    run_folder.write_json(folder / run_folder.METRICS, assessment.metrics)

    verdicts = findings.verdicts(assessment.new_texts, assessment.target)
    paragraphs = findings.remarks(assessment), [*map(str, verdicts), *findings.advice(assessment)]
    lines = [printable(opening), *(f"  {line}" for line in score_lines(assessment.metrics))]
    for paragraph in filter(None, paragraphs):
        lines += ["", *map(_wrapped, paragraph)]
    return "\n".join([*lines, "", f"Report, with metrics and predictions beside it: {written}"])


def _name(model: Path) -> str:
    model = model.resolve()
    run = model.parent if model.name == run_folder.MODEL else model
    record = run_folder.Record.read(run)
    return record.choices.get("model", run.name) if record else run.name


def _write(path: Path, table: pd.DataFrame) -> None:
    columns: dict[str, Any] = {str(name): column.to_numpy() for name, column in table.items()}
    write_table(path, columns)


def _wrapped(line: str) -> str:
    return textwrap.fill(
        printable(line), _LINE, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
    )
