"""What a report is made of. All text here is plain: each format escapes it in its own way."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import SupportsFloat


@dataclass
class Cell:
    text: str
    aside: str = ""  # set smaller
    numbers: dict[str, float] = field(default_factory=dict)  # what a CSV file gets, by column suffix
    strong: bool = False
    colour: str = ""
    prefix: str = ""  # set smaller, as the upper levels of a path are
    repeated: bool = False  # the cell above says the same, so the page leaves this one blank

    def __str__(self) -> str:
        return self.prefix + self.text + f" ({self.aside})" * bool(self.aside)


@dataclass
class ReportTable:
    title: str
    header: list[Cell]
    rows: list[list[Cell]]
    note: str = ""
    subject: str = ""  # whose figures they are, if the rows do not say
    stem: str = ""

    @property
    def numeric(self) -> list[bool]:
        return [any(row[place].numbers for row in self.rows) for place in range(len(self.header))]


@dataclass
class Picture:
    title: str
    content: bytes
    suffix: str = "svg"
    note: str = ""
    subject: str = ""
    stem: str = ""


Element = ReportTable | Picture | str


@dataclass
class Section:
    title: str
    blocks: Sequence[Element]


@dataclass
class Answer:
    dataset: str
    winner: Cell
    score: Cell
    verdict: str


@dataclass
class Report:
    title: str
    subtitle: str
    answers: list[Answer]
    sections: list[Section]

    def __post_init__(self) -> None:
        """Drops empty sections, and gives each table and picture a file name of its own."""
        self.sections = [section for section in self.sections if section.blocks]
        uses: Counter[tuple[type, str]] = Counter()
        for block in self.blocks:
            if not isinstance(block, str):
                stem = "-".join(re.findall("[a-z0-9]+", block.title.lower()))[:80]
                uses[type(block), stem] += 1
                block.stem = stem if (use := uses[type(block), stem]) == 1 else f"{stem}_{use}"

    @property
    def blocks(self) -> list[Element]:
        return [block for section in self.sections for block in section.blocks]


def words(*texts: str) -> list[Cell]:
    return [Cell(text) for text in texts]


def number(value: float | None, style: str = ",.0f") -> Cell:
    return Cell("–") if value is None else Cell(format(value, style), numbers={"": value})


def percent(share: float | None) -> Cell:
    return number(None if share is None or math.isnan(share) else 100 * share, ".1f")


def with_interval(cell: Cell, interval: Sequence[SupportsFloat] | None, style: str = ".1f") -> Cell:
    """Adds an interval of shares to a cell in per cent."""
    if interval:
        low, high = (100 * float(end) for end in interval)
        cell.numbers |= {"low": low, "high": high}
        cell.aside = ", ".join(filter(None, [f"{low:{style}}–{high:{style}}", cell.aside]))
    return cell


def mean_and_spread(shares: Sequence[float]) -> Cell:
    """In per cent, with the sample standard deviation."""
    if not shares:
        return number(None)
    cell = number(100 * statistics.fmean(shares), ".2f")
    if len(shares) > 1:
        cell.numbers["sd"] = 100 * statistics.stdev(shares)
        cell.text += f" ± {cell.numbers['sd']:.2f}"
    cell.numbers["seeds"] = len(shares)
    return cell
