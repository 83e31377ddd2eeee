"""Writes a report as HTML, Markdown, LaTeX and CSV, and a table as plain text."""

import base64
import re
import textwrap
from collections.abc import Callable
from pathlib import Path

import jinja2
from markupsafe import Markup

from lexigraph.core.errors import UserError
from lexigraph.reporting.report.document import Picture, Report, ReportTable
from lexigraph.reporting.texts import printable
from lexigraph.tables.writing import write_table

PAGE = "report.html"
_MANIFEST = ".lexigraph-report"  # what the last report wrote, so that only its own files are cleared
_WIDE = 60  # characters: a column of longer text must wrap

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
    "report.md": lambda value: printable(value).translate(_MARKDOWN),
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
    lines = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    if _wrapping(table)[-1]:  # such as a cause: it goes beneath its row
        body = [f"{': '.join(line[:-1])}\n{_paragraph(line[-1], '    ')}" for line in lines[1:]]
    else:
        lines[:1] = [[printable(getattr(cell, part)) for cell in table.header] for part in ("text", "aside")]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        body = ["   ".join(map(str.ljust, line, widths)).rstrip() for line in lines if any(line)]
    return "\n".join(
        [printable(table.title), *(f"  {line}" for line in body), _paragraph(table.note, "  ")]
    ).rstrip()


def _paragraph(text: str, indent: str) -> str:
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
    environment.filters |= {"embedded": _embedded, "wrapping": _wrapping}
    return environment.get_template(f"{name}.jinja").render(report=report)


def _embedded(picture: Picture) -> Markup:
    if picture.suffix == "svg":
        return Markup(picture.content.decode())  # Matplotlib has escaped its text
    source = f"data:image/{picture.suffix};base64,{base64.b64encode(picture.content).decode()}"
    return Markup('<img src="{}" alt="{}">').format(source, printable(picture.title))


def _wrapping(table: ReportTable) -> list[bool]:
    return [
        any(len(str(cell)) > _WIDE for cell in column)
        for column in zip(table.header, *table.rows, strict=True)
    ]


def _csv_columns(table: ReportTable) -> dict[str, list[str]]:
    """Bare numbers, with a column of its own for a spread, a count of seeds or a paper's figure."""
    columns = {}
    for heading, *cells in zip(table.header, *table.rows, strict=True):
        name = printable(f"{heading.text} {heading.aside}").rstrip()
        suffixes = sorted({suffix for cell in cells for suffix in cell.numbers})
        if not suffixes:
            columns[name] = [printable(cell) for cell in cells]
        for suffix in suffixes:
            columns[f"{name} {suffix}".rstrip()] = [
                f"{cell.numbers[suffix]:.10g}" if suffix in cell.numbers else "" for cell in cells
            ]
    return columns
