"""A table of newly labelled rows, with its labels spelt as the model's classes are."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.core.task import Task
from lexigraph.corpus import Corpus, split_labels
from lexigraph.datasets.table import TableDataset
from lexigraph.datasets.table_columns import Columns
from lexigraph.datasets.table_corpus import labels_of
from lexigraph.datasets.table_labels import PLACEHOLDERS
from lexigraph.datasets.table_pairs import Edges
from lexigraph.datasets.table_stream import is_plain_text, new_rows, open_new_table
from lexigraph.labelling import our_columns
from lexigraph.labelling.user_table import UserTable
from lexigraph.pipeline import Pipeline
from lexigraph.tables.reader import cell_text, folded


class LabelledTable:
    """`labels`, `groups` and `picked` have an entry for each labelled row."""

    def __init__(self, path: Path, pipeline: Pipeline, label: str | None, encoding: str | None) -> None:
        self.path, self.encoding, columns = path, encoding, pipeline.columns
        if label and folded(label) in map(folded, [*columns.text_columns, *columns.extra_kinds]):
            raise UserError(f"The model reads {label!r}, so it cannot be the label. Name another --label.")
        self.columns = columns = dataclasses.replace(columns, label_column=label or columns.label_column)
        self.reader = reader = open_new_table(path, columns, encoding)
        if not label:
            stands_in = not reader.has(columns.label_column) and reader.has("label")
            label = "label" if stands_in else columns.label_column
        self.label_column = reader.require(label, "Name the column of labels with --label")
        ours = our_columns.find(reader)
        for note in self._checked_as_our_output() if ours else our_columns.guess_notes(reader, label):
            log.warning("%s", note)

        group = columns.group_column if columns.group_column and reader.has(columns.group_column) else None
        cells: dict[str, list[str]] = {name: [] for name in filter(None, [label, group])}
        for block in reader.blocks(cells, joined={label: pipeline.task.label_separator}):
            for name, column in block.cells.items():
                cells[name] += column
        labels, notes = spelt_as_classes(cells[label], pipeline.task, columns)
        for note in notes:
            log.warning("%s: %s", reader.name, note)
        self.has_label = np.array(list(map(bool, labels)), bool)
        if not self.has_label.any():
            raise UserError(
                f"{reader.name} has no label in the column {label!r}, so there is nothing to score. "
                "Type labels there, or name another column with --label."
            )
        self.labels = list(filter(None, labels))
        self.groups = np.array(cells[group], object)[self.has_label].tolist() if group else None
        ranks = reader.values([ours["label_next"]])[0] if "label_next" in ours else [""] * len(labels)
        self.picked = np.array([bool(cell_text(rank)) for rank in ranks])[self.has_label]  # by `label_next`

    def batches(self, edges: Edges, interactions: str | None, size: int) -> Iterator[Corpus]:
        """The labelled rows, in order."""
        source: Path | pd.DataFrame = self.path
        if is_plain_text(self.path):  # `new_rows` would take each whole line for a text
            source = pd.DataFrame(dict(zip(self.reader.header, self.reader.values(), strict=True)))
        read = labelled = 0
        for batch in new_rows(source, edges, interactions, self.columns, size, self.encoding):
            rows, read = np.flatnonzero(self.has_label[read : read + len(batch)]), read + len(batch)
            if len(rows):
                yield dataclasses.replace(
                    batch.take(rows), labels=self.labels[labelled : labelled + len(rows)]
                )
                labelled += len(rows)

    def _checked_as_our_output(self) -> list[str]:
        """The notes of `lexigraph label`, which refuses its own guesses, in cells or behind formulas."""
        texts = list(filter(self.reader.has, self.columns.text_columns)) or ["text"]
        columns = Columns(
            text_column=texts,
            id_column=None,
            label_column=self.label_column,
            label_separator=self.columns.label_separator,
        )
        dataset = TableDataset(
            path=str(self.path),
            sheet=None,
            encoding=self.encoding,
            edges=None,
            interactions=None,
            **columns.settings(),
        )
        return UserTable(dataset).checked()


def spelt_as_classes(cells: list[str], task: Task, columns: Columns) -> tuple[list[str], list[str]]:
    """Each row's label or nothing, as if training had read it with its own, and notes for the user."""
    classes, separator = task.classes, task.label_separator
    if not columns.missing_labels:  # also in a model that was not trained on a table, or by an old release
        columns = dataclasses.replace(columns, missing_labels=sorted(PLACEHOLDERS.difference(classes)))
    tidy, notes = labels_of([*cells, *classes], separator, columns)
    tidy, spellings = tidy[: len(cells)], dict(zip(tidy[len(cells) :], classes, strict=True))
    respelt = {
        cell: (separator or "").join(spellings.get(name, name) for name in split_labels(cell, separator))
        for cell in set(tidy)
    }
    told_in_training = labels_of(classes, separator, columns)[1]
    return [respelt[cell] for cell in tidy], [note for note in notes if note not in told_in_training]
