"""`lexigraph report`: tables and plots from run or sweep folders."""

from pathlib import Path

from lexigraph.reporting.report import results_text, write_report


def report(folders: list[Path], output: Path | None, texts: bool = True) -> None:
    page = write_report(folders, output, texts)
    print(f"{results_text(folders)}\n\nReport: {page}")
