"""Time and memory."""

import statistics
from collections.abc import Callable

from lexigraph.reporting.report.document import Cell, ReportTable, number, words
from lexigraph.reporting.report.study import Column, Study

_COSTS: dict[str, tuple[str, Callable[[list[float]], float], str]] = {  # heading, summary, format
    "epochs": ("Epochs", statistics.median, ",.0f"),
    "time/epoch": ("An epoch (s)", statistics.median, ",.3f"),
    "time/train": ("Training (s)", statistics.median, ",.1f"),
    "time/total": ("Longest run (s)", max, ",.1f"),
    "memory/peak_gib": ("Peak memory (GiB)", max, ",.2f"),
}
_NOTE = (
    "Epochs and training are medians over seeds. The longest run includes any stage that was not yet in the "
    "cache, and is the nearest to a cold start."
)


def cost_tables(study: Study) -> list[ReportTable]:
    tables = [_cost_table(study, column) for column in study.columns]
    for last in tables[-1:]:
        last.note = _NOTE
    return tables


def _cost_table(study: Study, column: Column) -> ReportTable:
    rows = []
    for group in column.groups:
        row = [study.name_cell(group), Cell(", ".join(sorted({run.record.device for run in group.runs})))]
        for key, (_, summary, style) in _COSTS.items():
            values = [run.metrics[key] for run in group.runs if key in run.metrics]
            row.append(number(summary(values) if values else None, style))
        rows.append(row)
    header = words("Model", "Device", *(heading for heading, _, _ in _COSTS.values()))
    return ReportTable(f"Time and memory: {column.title}", header, rows)
