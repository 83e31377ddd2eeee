"""Writes a report as HTML, Markdown, LaTeX and CSV, and a table as plain text."""

import base64
import re
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from lexigraph.core.errors import UserError
from lexigraph.reporting.report.document import Cell, Picture, Report, ReportTable
from lexigraph.reporting.report.layout import Layout
from lexigraph.reporting.texts import printable
from lexigraph.tables.writing import write_table

PAGE = "report.html"
_MANIFEST = ".lexigraph-report"  # what the last report wrote, so that only its own files are cleared
_LATEX_COLUMN, _TERMINAL_COLUMN, _TERMINAL_LINE = 30, 60, 110  # characters: what is longer must wrap
_SUFFIXES = ("", "paper", "sd", "seeds", "low", "high")  # the columns that a cell's numbers get in CSV
_AUTOLINK = re.compile(r":(?=\S)|@|(?<=www)\.", re.IGNORECASE)  # Markdown's bare addresses and :emoji:

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*-"}  # not an argument of \\, nor half of a dash
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
)
_MARKDOWN = str.maketrans(
    {sign: f"\\{sign}" for sign in "\\`*_[]|$~#"} | {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
)

# Every value that a template prints passes through its format's escape.
_ESCAPES: dict[str, Callable[[object], str]] = {
    PAGE: lambda value: value if isinstance(value, Markup) else printable(value),
    "report.md": lambda value: _AUTOLINK.sub(r"\\\g<0>", printable(value).translate(_MARKDOWN)),
    "report.tex": lambda value: printable(value).translate(_LATEX),
}


def write(report: Report, folder: Path) -> Path:
    tables = {f"tables/{one.stem}.csv": one for one in report.blocks if isinstance(one, ReportTable)}
    files = {
        f"figures/{one.stem}.{one.suffix}": one.content for one in report.blocks if isinstance(one, Picture)
    }
    files |= {name: _render(name, report).encode() for name in _ESCAPES}
    files[_MANIFEST] = "\n".join([*tables, *files]).encode()
    try:
        _clear(folder)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
    except OSError as error:
        raise UserError(
            f"Cannot write the report to {folder}: {error.strerror}. Choose another --output."
        ) from None
    for name, table in tables.items():
        write_table(folder / name, _csv_columns(table))
    return folder / PAGE


def plain_text(table: ReportTable) -> str:
    if _wrapping(table, _TERMINAL_COLUMN)[-1]:  # such as a cause: it goes beneath its row
        body = [f"{': '.join(map(printable, row[:-1]))}\n{_paragraph(row[-1], '    ')}" for row in table.rows]
    else:
        heading = [[cell.text for cell in table.header], [cell.aside for cell in table.header]]
        body = _aligned([*heading, *table.rows])
        if max(map(len, body)) > _TERMINAL_LINE:
            body = _aligned([*heading, *(line for row in table.rows for line in _two_lines(row))])
    return "\n".join(
        [printable(table.title), *(f"  {line}" for line in body), _paragraph(table.note, "  ")]
    ).rstrip()


def _two_lines(row: list[Cell]) -> list[list[str]]:
    asides = [f"({cell.aside})" * bool(cell.aside) for cell in row]
    return [[cell.prefix + cell.text for cell in row], asides]


def _aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    lines = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["   ".join(map(str.ljust, line, widths)).rstrip() for line in lines if any(line)]


def _paragraph(text: object, indent: str) -> str:
    return textwrap.indent(
        textwrap.fill(printable(text), 100, break_long_words=False, break_on_hyphens=False), indent
    )


def _clear(folder: Path) -> None:
    if (folder / _MANIFEST).is_file():
        manifest = (folder / _MANIFEST).read_text(encoding="utf-8")
        for name in re.findall(r"(?m)^(?:tables|figures)/[\w-]+\.\w+$", manifest):
            (folder / name).unlink(missing_ok=True)


def _render(name: str, report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=name == PAGE,
        finalize=_ESCAPES[name],
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.tests["picture"] = lambda block: isinstance(block, Picture)
    environment.filters |= {"embedded": _embedded, "wrapping": _wrapping, "layout": Layout}
    return environment.get_template(f"{name}.jinja").render(report=report)


def _embedded(picture: Picture) -> Markup:
    if picture.suffix == "svg":
        return Markup(picture.content.decode())  # Matplotlib has escaped its text
    source = f"data:image/{picture.suffix};base64,{base64.b64encode(picture.content).decode()}"
    # Three quarters of the width in the PNG's header, at which its text is still readable.
    width = int.from_bytes(picture.content[16:20]) * 3 // 4
    return Markup('<img src="{}" alt="{}" width="{}">').format(source, printable(picture.title), width)


def _wrapping(table: ReportTable, longest: int = _LATEX_COLUMN) -> list[bool]:
    return [
        not numeric and any(len(str(cell)) > longest for cell in column)
        for column, numeric in zip(zip(table.header, *table.rows, strict=True), table.numeric, strict=True)
    ]


def _csv_columns(table: ReportTable) -> dict[str, list[str]]:
    """Bare numbers, with a column of its own for a spread, an interval or a paper's figure."""
    columns = {}
    for heading, *cells in zip(table.header, *table.rows, strict=True):
        name = printable(f"{heading.text} {heading.aside}").rstrip()
        suffixes = [suffix for suffix in _SUFFIXES if any(suffix in cell.numbers for cell in cells)]
        if not suffixes:
            columns[name] = [printable(cell) for cell in cells]
        for suffix in suffixes:
            columns[f"{name} {suffix}".rstrip()] = [
                f"{cell.numbers[suffix]:.10g}" if suffix in cell.numbers else "" for cell in cells
            ]
    return columns
