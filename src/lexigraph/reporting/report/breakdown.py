"""Accuracy by the size of a row's class, and by its number of links."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from lexigraph.core.console import counted
from lexigraph.core.intervals import wilson
from lexigraph.reporting.report import charts
from lexigraph.reporting.report.charts import Style
from lexigraph.reporting.report.document import (
    Cell,
    Picture,
    ReportTable,
    number,
    percent,
    with_interval,
    words,
)

MAX_DRAWN = 5


@dataclass(frozen=True)
class Breakdown:
    column: str  # of the rows
    title: str
    axis: str
    starts: tuple[int, ...]  # of the bins

    @property
    def names(self) -> list[str]:
        spans = (f"{low}–{end - 1}" if end > low + 1 else str(low) for low, end in pairwise(self.starts))
        return [*spans, f"{self.starts[-1]}+"]

    def bins(self, runs: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """Each bin's `accuracy` over all the runs, and the `rows` that a run has in it."""
        rows = pd.concat(run[[self.column, "right"]] for run in runs).dropna()
        bins = rows["right"].groupby(np.digitize(rows[self.column], self.starts) - 1)
        return pd.DataFrame({"accuracy": bins.mean(), "rows": np.ceil(bins.size() / len(runs))})


BY_CLASS_SIZE = Breakdown(
    "class_size", "class size", "training rows of the row's class", (0, 1, 5, 20, 100, 500)
)
BY_LINKS = Breakdown("links", "number of links", "the row's links", (0, 1, 3, 10, 30))


@dataclass(frozen=True)
class Entrant:
    name: Cell
    style: Style
    runs: Sequence[pd.DataFrame]  # for each seed, rows with `right` and any of the breakdowns' columns


def breakdown_blocks(
    by: Breakdown, entrants: Sequence[Entrant], dataset: str, split: str
) -> list[Picture | ReportTable]:
    """A plot and its table, unless all the rows are in one bin. The best entrants come first."""
    lines = [
        (entrant, by.bins(runs))
        for entrant in entrants
        if (runs := [run for run in entrant.runs if by.column in run])
    ]
    places = sorted({place for _, bins in lines for place in bins.index})
    if len(places) < 2:
        return []
    sizes = pd.concat(bins["rows"] for _, bins in lines).groupby(level=0).mean().round().astype(int).to_dict()
    title, subject = f"Accuracy by {by.title}: {dataset}", f"On {split} rows, over each model's seeds"

    drawn = lines[:MAX_DRAWN]
    with charts.drawing(title, subject) as (picture, axes):
        looks = charts.point_styles(entrant.style for entrant, _ in drawn)
        for step, ((entrant, bins), look) in enumerate(zip(drawn, looks, strict=True)):
            at = np.searchsorted(places, bins.index) + 0.15 * (step - (len(drawn) - 1) / 2)
            charts.shares(axes, at, bins["accuracy"], bins["rows"], look, str(entrant.name))
        axes.set_xticks(range(len(places)), [f"{by.names[place]}\n({sizes[place]:,})" for place in places])
        axes.set(xlabel=f"{by.axis} (and rows scored)", ylabel="accuracy (%)", xlim=(-0.5, len(places) - 0.5))
        axes.grid(False, axis="x")
    picture.note = charts.SHARES_NOTE + f" The best {MAX_DRAWN} models." * (len(lines) > MAX_DRAWN)

    def cell(bins: pd.DataFrame, place: int) -> Cell:
        if place not in bins.index:
            return number(None)
        accuracy, rows = bins.loc[place]
        return with_interval(percent(accuracy), wilson(accuracy, rows), ".0f")

    table = ReportTable(
        title,
        [*words("Model"), *(Cell(by.names[place], counted(sizes[place], "row")) for place in places)],
        [[entrant.name, *(cell(bins, place) for place in places)] for entrant, bins in lines],
        f"Per cent, by {by.axis}. In brackets, the 95% interval for one run's rows.",
        subject,
    )
    return [picture, table]
