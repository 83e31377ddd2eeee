"""Each dataset's figures, beside the published ones."""

import statistics

from lexigraph.reporting.report.document import Cell, ReportTable, number, words
from lexigraph.reporting.report.published import is_published_data
from lexigraph.reporting.report.run import Run
from lexigraph.reporting.report.study import Study

_FACTS = {  # heading, format, scale
    "rows": ("Rows", ",.0f", 1),
    "classes": ("Classes", ",.0f", 1),
    "vocabulary": ("Vocabulary", ",.0f", 1),
    "mean_words": ("Mean words", ",.2f", 1),
    "edges": ("Edges", ",.0f", 1),
    "isolated": ("Isolated rows", ",.0f", 1),
    "homophily": ("Links alike (%)", ".1f", 100),
}


def datasets_table(study: Study) -> ReportTable:
    notes = ["Links alike: of the links between training rows, those that join equal labels."]
    notes += [
        f"{name} is not the paper's data, so the paper's scores are left out."
        for name, (run, *_) in study.datasets.items()
        if run.published and not is_published_data(run)
    ]
    return ReportTable(
        "Datasets",
        words("Dataset", *(heading for heading, _, _ in _FACTS.values())),
        [[Cell(name), *(_fact(runs, key) for key in _FACTS)] for name, runs in study.datasets.items()],
        " ".join(notes),
    )


def _fact(runs: list[Run], key: str) -> Cell:
    """A range, where the runs' tokenisers, graphs or splits make it differ."""
    _, style, scale = _FACTS[key]
    facts = (run.record.data.get(key) for run in runs)
    values = [scale * fact for fact in facts if isinstance(fact, int | float)]
    cell = number(statistics.fmean(values) if values else None, style)
    if values:
        cell.text = "–".join(dict.fromkeys(format(end, style) for end in (min(values), max(values))))
    if (paper := runs[0].published.get(key)) is not None and not runs[0].synthetic:
        cell.aside, cell.numbers["paper"] = f"paper {paper:{style}}", paper
    return cell
