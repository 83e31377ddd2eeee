"""The report on run folders: one page, and its tables as Markdown, CSV and LaTeX."""

from collections.abc import Sequence
from pathlib import Path

from lexigraph.reporting.report import formats
from lexigraph.reporting.report.contents import main_tables, whole_report
from lexigraph.reporting.report.finding import find


def write_report(folders: Sequence[Path], output: Path | None = None, texts: bool = True) -> Path:
    """Writes to `output`, or to report/ in the first folder, and returns the HTML page.

    Without `texts`, it quotes no row, even of runs that kept theirs.
    """
    return formats.write(whole_report(find(folders, texts), texts), output or folders[0] / "report")


def results_text(folders: Sequence[Path]) -> str:
    """The main results and the failures, for a terminal."""
    return "\n\n".join(map(formats.plain_text, main_tables(find(folders))))
