"""Time and memory."""

import statistics
from collections.abc import Callable

from lexigraph.reporting.report.document import Cell, ReportTable, number, words
from lexigraph.reporting.report.study import Column, Study

_COSTS: dict[str, tuple[str, Callable[[list[float]], float], str]] = {  # heading, summary, format
    "time/cold": ("In all (s)", statistics.median, ",.1f"),
    "time/stages": ("Of it, stages (s)", statistics.median, ",.1f"),
    "time/train": ("Training (s)", statistics.median, ",.1f"),
    "epochs": ("Epochs", statistics.median, ",.0f"),
    "time/epoch": ("An epoch (s)", statistics.median, ",.3f"),
    "memory/peak_gib": ("Peak memory (GiB)", max, ",.2f"),
}
_MEMORY = (
    "Medians over seeds. Memory is the highest of any seed's process, with what earlier jobs left in it."
)
_CHARGES = (
    " In all: from reading the data to the scores. Each model is charged for every stage that it uses, such "
    "as word vectors, whether it computed the stage or found it in the cache."
)
_OLDER = " Older runs did not record what their stages cost, so their times do not compare."


def cost_tables(study: Study) -> list[ReportTable]:
    return [_cost_table(study, column) for column in study.columns]


def _cost_table(study: Study, column: Column) -> ReportTable:
    older = any("time/cold" not in run.metrics for group in column.groups for run in group.runs)
    costs = {
        key: cost
        for key, cost in _COSTS.items()
        if any(group.figures(key) for group in column.groups) and (older or key != "time/train")
    }
    rows = []
    for group in column.groups:
        row = [study.name_cell(group), Cell(", ".join(sorted({run.record.device for run in group.runs})))]
        for key, (_, summary, style) in costs.items():
            row.append(number(summary(values) if (values := group.figures(key)) else None, style))
        rows.append(row)
    header = words("Model", "Device", *(heading for heading, _, _ in costs.values()))
    note = _MEMORY + _CHARGES * ("time/cold" in costs) + _OLDER * older
    return ReportTable(f"Time and memory: {column.title}", header, rows, note)
