"""The look that all plots share."""

import io
import math
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from lexigraph.core.intervals import wilson
from lexigraph.reporting.report.document import Picture
from lexigraph.reporting.texts import printable

INK, FAINT = "#1f2933", "#6b7682"
# From Okabe and Ito's palette and Tol's, both made for readers with colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933")
MAX_LINES = len(COLOURS)
_MARKERS, _DASHES = "os^DvPX", ("-", "--", ":", "-.")
_WIDTH = 4.3  # inches: its text is still readable on a phone, and two plots share a desktop's line
_LEGEND_WIDTH = 48  # characters

FEW_ROWS = 20  # the accuracy of fewer is mostly luck
SHARES_NOTE = (
    f"A mark grows with its rows, and is hollow under {FEW_ROWS}. Its line is a 95% interval for those rows."
)

_LOOK: Any = {
    "svg.fonttype": "none",  # text stays text, which the browser draws in any script
    "svg.hashsalt": "lexigraph",  # the same runs give the same file
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10,
    "text.color": INK,
    "axes.labelcolor": FAINT,
    "axes.edgecolor": "#c5ccd3",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#edf0f3",
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.major.pad": 6,
    "lines.linewidth": 1.7,
    "lines.markersize": 5,
    "legend.frameon": False,
    "legend.handlelength": 2.5,
    "legend.handletextpad": 0.4,
}


@dataclass(frozen=True)
class Style:
    colour: str
    marker: str


def styles_for(models: Iterable[str]) -> dict[str, Style]:
    """Colours and markers repeat at different periods, so each model has a pair of its own."""
    return dict(zip(dict.fromkeys(models), map(Style, cycle(COLOURS), cycle(_MARKERS)), strict=False))


def line_styles(styles: Iterable[Style]) -> Iterator[dict[str, Any]]:
    """Arguments of `plot`. Lines of one model share its colour and differ in their dashes."""
    uses: Counter[Style] = Counter()
    for style in styles:
        yield {
            "color": style.colour,
            "marker": style.marker,
            "linestyle": _DASHES[uses[style] % len(_DASHES)],
        }
        uses[style] += 1


def point_styles(styles: Iterable[Style]) -> Iterator[Style]:
    """Points of one model share its colour and differ in their markers."""
    uses: Counter[Style] = Counter()
    for style in styles:
        yield Style(style.colour, _MARKERS[(_MARKERS.index(style.marker) + uses[style]) % len(_MARKERS)])
        uses[style] += 1


def shares(
    axes: Axes, at: ArrayLike, share: ArrayLike, rows: ArrayLike, style: Style, label: str = ""
) -> None:
    """Draws shares of rows, in per cent, as `SHARES_NOTE` says."""
    share, rows = np.asarray(share), np.asarray(rows)
    low, high = wilson(share, rows)
    axes.vlines(at, 100 * low, 100 * high, style.colour, linewidth=1, alpha=0.6)
    faces = np.where(rows < FEW_ROWS, "white", style.colour).tolist()
    areas = 15 + 50 * rows / rows.max()
    axes.scatter(at, 100 * share, areas, marker=style.marker, fc=faces, ec=style.colour, lw=1, zorder=3)
    if label:
        axes.plot([], [], style.marker, color=style.colour, label=label)


def wrapped(label: str, width: int) -> str:
    return textwrap.fill(printable(label), width, max_lines=160 // width, placeholder="…")


@contextmanager
def drawing(title: str, subject: str = "", height: float = 2.9) -> Iterator[tuple[Picture, Axes]]:
    """Axes to draw on, and a picture that is filled when the block ends. Labelled lines get a legend."""
    picture = Picture(title, b"", subject=subject)
    with mpl.rc_context(_LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((_WIDTH, height), layout="constrained")
        axes = figure.subplots()
        yield picture, axes
        lines, labels = axes.get_legend_handles_labels()
        if lines:
            labels = [wrapped(label, _LEGEND_WIDTH) for label in labels]
            columns = max(_LEGEND_WIDTH // (max(map(len, labels)) + 6), 1)
            columns = math.ceil(len(labels) / math.ceil(len(labels) / columns))  # of equal length
            legend = figure.legend(lines, labels, loc="outside lower center", ncols=columns, columnspacing=1)
            figure.set_figheight(height + legend.get_window_extent().height / figure.dpi)
        file = io.BytesIO()
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    picture.content = b"<svg" + file.getvalue().partition(b"<svg")[2]  # without the XML prologue
