"""A user's own table, with optional edges and interactions."""

import dataclasses
from pathlib import Path

from lexigraph.corpus import Corpus
from lexigraph.datasets.base import Dataset
from lexigraph.datasets.table_columns import Columns
from lexigraph.datasets.table_corpus import corpus_from_frames
from lexigraph.datasets.table_pairs import named_edges
from lexigraph.datasets.table_stream import new_rows
from lexigraph.tables.files import existing_file

__all__ = ["Columns", "Table", "corpus_from_frames", "new_rows"]


class Table(Dataset, kind="dataset/table"):
    path: str
    sheet: str | int | None  # a name; the config reads one such as 2024 as a number
    edges: str | dict[str, str] | None
    interactions: str | None
    text_column: str | list[str]
    id_column: str | None
    label_column: str
    split_column: str | None
    group_column: str | None
    label_separator: str | None
    src_column: str
    dst_column: str
    weight_column: str | None
    interaction_id_column: str
    item_column: str
    count_column: str | None

    def columns(self) -> Columns:
        return Columns(**{field.name: getattr(self, field.name) for field in dataclasses.fields(Columns)})

    def files(self) -> list[Path]:
        paths = [self.path, *named_edges(self.edges).values(), self.interactions]
        return [existing_file(path) for path in paths if path is not None]

    def read(self) -> Corpus:
        sheet = None if self.sheet is None else str(self.sheet)
        return corpus_from_frames(self.path, self.edges, self.interactions, self.columns(), sheet)
