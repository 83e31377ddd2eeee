"""A hyper-parameter search: its progress and its best trials."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from lexigraph.core.console import counted
from lexigraph.reporting.report import charts
from lexigraph.reporting.report.document import Cell, Element, ReportTable, number, words
from lexigraph.reporting.texts import printable
from lexigraph.tables.formulas import unguard

LISTED = 10


def ranked(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials that have a score, best first."""
    metric = trials.columns[2]
    return _scored(trials).sort_values(metric, ascending=_is_minimised(metric), kind="stable")


def best_trials(name: str, trials: pd.DataFrame) -> ReportTable:
    metric, settings = trials.columns[2], list(trials.columns[3:])
    rows = [
        [Cell(str(trial)), number(value, ".4f"), *map(_setting, values)]
        for trial, _, value, *values in ranked(trials)[:LISTED].itertuples(index=False)
    ]
    states = ", ".join(f"{count} {state.lower()}" for state, count in trials["state"].value_counts().items())
    note = f"{counted(len(trials), 'trial')}{': ' * bool(states)}{states}."
    return ReportTable(f"Best trials: {name}", words("Trial", metric, *settings), rows, note)


def search_blocks(name: str, trials: pd.DataFrame) -> list[Element]:
    metric = trials.columns[2]
    values = _scored(trials).set_index("trial")[metric]
    if values.empty:
        return [best_trials(name, trials)]
    best = values.cummin() if _is_minimised(metric) else values.cummax()
    with charts.drawing(f"Progress: {name}") as (picture, axes):
        axes.plot(values, "o", color=charts.FAINT, alpha=0.6, mew=0, ms=6, label="trial")
        axes.plot(best, drawstyle="steps-post", color=charts.COLOURS[0], label="best so far")
        axes.set(xlabel="trial", ylabel=printable(metric))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    picture.note = (
        "The best of many trials flatters itself: score its settings on test rows to know its worth."
    )
    return [picture, best_trials(name, trials)]


def _scored(trials: pd.DataFrame) -> pd.DataFrame:
    return trials[np.isfinite(trials.iloc[:, 2])]


def _is_minimised(metric: str) -> bool:
    return metric.endswith(("loss", "error"))


def _setting(text: str) -> Cell:
    try:
        return number(float(text), ".6g")
    except ValueError:
        return Cell(unguard(text))
