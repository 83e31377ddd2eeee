"""The look that all plots share."""

import io
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from lexigraph.reporting.report.document import Picture
from lexigraph.reporting.texts import printable

INK, FAINT = "#1f2933", "#6b7682"
# From Okabe and Ito's palette and Tol's, both made for readers with colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933")
MAX_LINES = len(COLOURS)
_MARKERS, _DASHES = "os^DvPX", ("-", "--", ":", "-.")
_WIDTH = 9.6  # inches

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


def wrapped(label: str) -> str:
    return textwrap.fill(printable(label), 36, max_lines=3, placeholder="…")


@contextmanager
def drawing(
    title: str, panels: int = 1, height: float = 3.1, narrow: bool = False
) -> Iterator[tuple[Picture, list[Axes]]]:
    """Axes to draw on, and a picture that is filled when the block ends. Labelled lines get a legend."""
    picture = Picture(title, b"", narrow=narrow)
    with mpl.rc_context(_LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((_WIDTH / (1 + narrow), height), layout=ConstrainedLayoutEngine(wspace=0.07))
        axes = list(figure.subplots(1, panels, squeeze=False)[0])
        yield picture, axes
        lines, labels = axes[0].get_legend_handles_labels()
        if lines:
            labels = [wrapped(label) for label in labels]
            figure.legend(lines, labels, loc="outside right upper", handlelength=3)
            figure.set_figheight(max(height, sum(0.1 + 0.17 * len(label.splitlines()) for label in labels)))
        file = io.BytesIO()
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    picture.content = b"<svg" + file.getvalue().partition(b"<svg")[2]  # without the XML prologue
