"""`dataset.taxonomy`: the list of classes, and how a table's labels stand to it."""

import difflib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from lexigraph.core.console import counted
from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus, without_point_zero
from lexigraph.datasets.table_columns import Columns
from lexigraph.tables.reader import Reader, folded
from lexigraph.tables.reading import open_table

LABEL, DESCRIPTION = "label", "description"
SHOWN_LABELS, SHOWN_ROWS = 20, 3


def add_taxonomy(
    corpus: Corpus, table: Reader, rows: Sequence[int], columns: Columns, encoding: str | None
) -> None:
    """With notes. `corpus` was read from those `rows` of `table`, whose spelling of a class is kept."""
    if columns.taxonomy is None:
        return
    if corpus.label_separator is not None:
        raise UserError(
            "dataset.taxonomy needs one label a row, and these rows can have several. "
            "Leave it out, and label a few rows of each class."
        )
    source = open_table(columns.taxonomy, [LABEL, DESCRIPTION], "taxonomy", None, encoding)
    if source.name == table.name:
        raise UserError(
            f"dataset.taxonomy is the table itself, {table.name}. List the classes in a file of their own."
        )

    def plain(name: str) -> str:
        name = without_point_zero(unicodedata.normalize("NFC", name))
        return folded(name) if columns.ignore_label_case else name

    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, label in zip(rows, corpus.labels or (), strict=True):
        if label:
            rows_of[label].append(row)
    spellings = {plain(label): label for label in rows_of}
    descriptions: dict[str, set[str]] = defaultdict(set)
    for name, description in _entries(source, columns):
        descriptions[spellings.setdefault(plain(name), name)].add(description)
    if not descriptions:
        raise UserError(f"{source.name} lists no class. Give each class a row.")
    corpus.taxonomy = {name: " ".join(sorted(descriptions[name])).strip() for name in sorted(descriptions)}

    if name_only := descriptions.keys() - rows_of.keys():
        corpus.notes.append(
            f"{source.name}: no row is labelled with {len(name_only):,} of its {len(descriptions):,} "
            "classes. They are sought by name."
        )
    if outside := [label for label in rows_of if label not in descriptions]:
        shown = [_located(label, rows_of[label], list(descriptions)) for label in outside[:SHOWN_LABELS]]
        more = [f"and {len(outside) - len(shown):,} more"] * (len(outside) > len(shown))
        corpus.notes.append(
            f"{table.name}: kept {counted(len(outside), 'label')} that {source.name} does not list: "
            f"{'; '.join([*shown, *more])}."
        )


def _entries(source: Reader, columns: Columns) -> list[tuple[str, str]]:
    """The column of names may also be called as the table's own is."""
    label = columns.label_column if source.has(columns.label_column) and not source.has(LABEL) else LABEL
    source.require(label, "Give the column of class names that heading")
    entries = []
    for block in source.blocks(filter(source.has, [label, DESCRIPTION])):
        descriptions = block.cells.get(DESCRIPTION, [""] * len(block.rows))
        for row, name, description in zip(block.rows, block.cells[label], descriptions, strict=True):
            if name:
                entries.append((name, description))
            elif description:
                raise source.error(row, "there is a description and no label. Name the class.")
    return entries


def _located(label: str, rows: list[int], listed: list[str]) -> str:
    by_folded = {folded(name): name for name in listed}
    nearest = by_folded[difflib.get_close_matches(folded(label), by_folded, 1, 0)[0]]
    numbers = ", ".join(map(str, rows[:SHOWN_ROWS]))
    more = f" and {len(rows) - SHOWN_ROWS:,} more" * (len(rows) > SHOWN_ROWS)
    return f"{label!r} in row{'s' * (len(rows) > 1)} {numbers}{more} (nearest: {nearest!r})"
