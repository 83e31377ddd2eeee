"""A user's own table, with optional edges and interactions."""

import dataclasses
from pathlib import Path
from typing import ClassVar

from lexigraph.corpus import Corpus
from lexigraph.datasets.base import Dataset
from lexigraph.datasets.table_columns import Columns, ExtraColumns, Names
from lexigraph.datasets.table_corpus import corpus_from_frames
from lexigraph.datasets.table_pairs import named_edges
from lexigraph.datasets.table_stream import new_rows
from lexigraph.tables.files import files_of
from lexigraph.tables.reader import cell_text

__all__ = ["Columns", "TableDataset", "corpus_from_frames", "new_rows"]


class TableDataset(Dataset, kind="dataset/table"):
    path: str
    sheet: str | int | None  # a name; the config reads one such as 2024 as a number
    encoding: str | None
    edges: str | dict[str, str] | None
    interactions: str | None
    text_column: str | list[str]
    id_column: str | None
    label_column: str
    split_column: str | None
    group_column: str | None
    label_separator: str | None
    path_separator: str | None
    missing_labels: list[str | int | float | None] | str | int | None
    src_column: str
    dst_column: str
    weight_column: str | None
    interaction_id_column: str
    item_column: str
    count_column: str | None
    extra_columns: ExtraColumns = None
    trusted_columns: Names = None
    ignore_label_case: bool = False
    taxonomy: str | None = None

    version: ClassVar[int] = 2

    def columns(self) -> Columns:
        settings = {field.name: getattr(self, field.name) for field in dataclasses.fields(Columns)}
        settings["missing_labels"] = self._missing_cells()
        return Columns(**settings)

    def _missing_cells(self) -> list[str]:
        """Hydra parses NULL, nan and -1 as values. This turns them back into the text of cells."""
        given = self.missing_labels
        cells = []
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            text = cell_text(value)
            cells += ["NULL", "null"] if value is None else ["nan", "NaN"] if value != value else [text]
        return cells

    def files(self) -> list[Path]:
        paths = [self.path, *named_edges(self.edges).values(), self.interactions, self.taxonomy]
        return [file for path in paths if path is not None for file in files_of(path)]

    def read(self) -> Corpus:
        sheet = None if self.sheet is None else str(self.sheet)
        return corpus_from_frames(
            self.path, self.edges, self.interactions, self.columns(), sheet, self.encoding
        )
