"""One model's answers on rows whose labels are known: all that the sections on rows need."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from lexigraph.corpus import path_levels
from lexigraph.reporting.report.document import Cell


@dataclass(frozen=True)
class Scored:
    """`rows` has `id`, `label`, `predicted`, `confidence` and `right`, and may have `text`."""

    model: str
    dataset: str
    split: str  # in words, such as "validation"
    rows: pd.DataFrame
    separator: str | None = None  # between a row's labels
    path_separator: str | None = None  # between a label's levels
    seed: int | None = None
    unknown_classes: Collection[str] = ()  # which the model cannot give, where they have their own table

    @property
    def name(self) -> str:
        return self.model if self.seed is None else f"{self.model}, seed {self.seed}"

    @property
    def subject(self) -> str:
        return f"{self.name}, on {len(self.rows):,} {self.split} rows"

    def label_cell(self, label: str) -> Cell:
        """A path's last level stands out from those above it."""
        several = self.separator and self.separator in label
        last = label if several else path_levels(label, self.path_separator)[-1].lstrip()
        return Cell(last, prefix=label.removesuffix(last))

    def text_heading(self) -> Cell:
        return Cell("Text" if "text" in self.rows else "Row's id")

    def text_cell(self, row: pd.Series) -> Cell:
        return Cell(row["text"], f"id {row['id']}") if "text" in row else Cell(row["id"])

    def distinct(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Without the copies that would fill a short list."""
        return rows.drop_duplicates(["text", "label"]) if "text" in rows else rows
