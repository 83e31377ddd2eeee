"""A table of labelled rows, with its edges and interactions, checked and made into a corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np

from lexigraph.core.console import counted
from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus, classes_of, split_labels
from lexigraph.datasets.table_columns import Columns, hint_for, joined_texts
from lexigraph.datasets.table_labels import tidy_labels
from lexigraph.datasets.table_pairs import Edges, WeightedPairs, named_edges, read_edges, read_interactions
from lexigraph.datasets.taxonomy import add_taxonomy
from lexigraph.tables.reader import CellBlock, Reader, folded, listed, quoted
from lexigraph.tables.reading import Source, open_table

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
    **dict.fromkeys(["", "unlabelled", "unlabeled"], ""),
}
_rows = partial(counted, noun="row")


def corpus_from_frames(
    nodes: Source,
    edges: Edges = None,
    interactions: "Source | None" = None,
    columns: Columns | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Corpus:
    """Each table is a DataFrame or a path."""
    columns = columns or Columns()
    table = open_table(nodes, columns.of_nodes(), "nodes", sheet, encoding)
    relations = named_edges(edges)
    corpus, rows = _read_nodes(table, columns, needs_ids=bool(relations) or interactions is not None)
    add_taxonomy(corpus, table, rows, columns, encoding)
    size = len(corpus)
    for name, source in relations.items():
        pairs = read_edges(source, columns, corpus.ids, encoding)
        _note_unknown(corpus, table, pairs, (pairs.left >= size) | (pairs.right >= size))
        if loops := int(np.count_nonzero((pairs.left == pairs.right) & (pairs.left < size))):
            corpus.notes.append(f"{pairs.table.name}: dropped {_rows(loops)} linking an id to itself.")
        corpus.links[name] = pairs.as_links(size)
    if interactions is not None:
        pairs = read_interactions(interactions, columns, corpus.ids, encoding)
        _note_unknown(corpus, table, pairs, pairs.left >= size)
        corpus.interactions = pairs.as_interactions(size)
    return corpus


def require_ids(table: Reader, id_column: str | None) -> None:
    if id_column is None:
        raise UserError("Edges and interactions need ids, not row numbers. Set dataset.id_column.")
    table.require(id_column, f"Edges and interactions need ids, not row numbers. {hint_for('id_column')}")


def row_numbers(table: Reader, rows: Iterable[int]) -> list[str]:
    """Ids for a table without any. Skipped rows count, so that each number names its row of the sheet."""
    return [str(row - table.header_row) for row in rows]


def skipped_note(table: Reader, skipped: int) -> str:
    return f"{table.name}: skipped {_rows(skipped)} with no data. The ids count them, and so have gaps."


def labels_of(cells: list[str], separator: str | None, columns: Columns) -> tuple[list[str], list[str]]:
    """Each row's label, or nothing, and notes for the user."""
    notes = []
    if columns.ignore_label_case:
        pieces = {cell: split_labels(cell, separator) for cell in set(cells)}
        counts = Counter(label for cell in cells for label in pieces[cell])
        usual = {label.casefold(): label for label, _ in reversed(counts.most_common())}
        if others := {label for label in counts if usual[label.casefold()] != label}:
            respelt = {
                cell: (separator or "").join(dict.fromkeys(usual[label.casefold()] for label in labels))
                for cell, labels in pieces.items()
                if others.intersection(labels)
            }
            cells = [respelt.get(cell, cell) for cell in cells]
            notes.append(
                f"took {listed(sorted(others))} as labels that more rows have in another letter case "
                "(dataset.ignore_label_case)."
            )
    labels, more = tidy_labels(cells, separator, columns)
    return labels, notes + more


def _read_nodes(table: Reader, columns: Columns, needs_ids: bool) -> tuple[Corpus, list[int]]:
    """The corpus, and where its rows are in the table."""
    text_columns = [table.require(name, hint_for("text_column")) for name in columns.text_columns]
    label = columns.required(table, "label_column")
    row_id, split, group = (columns.optional(table, f"{role}_column") for role in ("id", "split", "group"))
    extras = [table.require(name, hint_for("extra_columns")) for name in columns.extra_kinds]
    if needs_ids:
        require_ids(table, columns.id_column)
    if folded(label) in map(folded, text_columns):
        raise UserError(f"{label!r} is both the label and a text column. Take it out of text_column.")

    separator = columns.label_separator or table.label_separator
    rows: list[int] = []
    cells: dict[str, list[str]] = defaultdict(list)
    names = [*text_columns, *filter(None, [label, row_id, split, group]), *extras]
    for block in table.blocks(names, joined={label: separator}):
        rows += block.rows
        for name, column in block.cells.items():
            cells[name] += column
    if not rows:
        raise UserError(f"{table.name} has a header but no rows.")

    corpus = Corpus(
        ids=_unique_ids(table, rows, cells[row_id]) if row_id else row_numbers(table, rows),
        texts=joined_texts(CellBlock(rows, cells), text_columns),
        label_separator=separator,
        path_separator=columns.path_separator,
        groups=cells[group] if group else None,
        columns={name: cells[name] for name in extras},
        notes=list(table.notes),
    )
    if not row_id and (skipped := rows[-1] - table.header_row - len(rows)):
        corpus.notes.append(skipped_note(table, skipped))
    _set_labels(corpus, table, cells[label], columns)
    if split:
        _set_splits(corpus, table, rows, cells[split])
    if not any(corpus.texts):
        raise UserError(f"{table.name}: every text is empty. Check dataset.text_column.")
    if empty := corpus.texts.count(""):
        first = rows[corpus.texts.index("")]
        corpus.notes.append(f"{table.name}: kept {_rows(empty)} with no text, first row {first}.")
    return corpus, rows


def _unique_ids(table: Reader, rows: list[int], ids: list[str]) -> list[str]:
    first_rows: dict[str, int] = {}
    for row, name in zip(rows, ids, strict=True):
        if not name:
            raise table.error(row, "the id is empty. Give the row an id, or delete it.")
        if (first := first_rows.setdefault(name, row)) != row:
            raise table.error(row, f"id {quoted(name)} is repeated from row {first}. Give each row its own.")
    return ids


def _set_labels(corpus: Corpus, table: Reader, cells: list[str], columns: Columns) -> None:
    """There must be two classes."""
    corpus.labels, notes = labels_of(cells, corpus.label_separator, columns)
    classes = classes_of(corpus.labels, corpus.label_separator)
    if len(classes) < 2:
        found = f"a single class, {quoted(classes[0])}" if classes else "no labels"
        causes = "".join(f" Note: {note}" for note in notes)
        causes += " Until then, `lexigraph label` suggests classes by their names." * bool(columns.taxonomy)
        raise UserError(f"{table.name} has {found}. Label rows of at least two classes.{causes}")
    corpus.notes += [f"{table.name}: {note}" for note in notes]


def _set_splits(corpus: Corpus, table: Reader, rows: list[int], cells: list[str]) -> None:
    for cell in dict.fromkeys(cells):
        if folded(cell) not in _SPLITS:
            hint = "Use train, val or test, or set dataset.split_column=null"
            raise table.error(rows[cells.index(cell)], f"unknown split {quoted(cell)}. {hint}.")
    given = [
        _SPLITS[folded(cell)] if label else None
        for cell, label in zip(cells, corpus.labels or (), strict=True)
    ]
    if not any(given):
        return
    corpus.splits = ["" if split is None else split or "train" for split in given]
    if "train" not in corpus.splits:
        raise UserError(
            f"{table.name} has no labelled train row. Mark some, or set dataset.split_column=null."
        )
    if unassigned := given.count(""):
        corpus.notes.append(f"{table.name}: put {_rows(unassigned)} with a label and no split in train.")


def _note_unknown(corpus: Corpus, nodes: Reader, pairs: WeightedPairs, unknown: np.ndarray) -> None:
    if unknown.all():
        raise pairs.no_match(nodes.name, corpus.ids[0])
    corpus.notes += pairs.table.notes
    if dropped := int(np.count_nonzero(unknown)):
        example = quoted(pairs.ids[len(corpus)])
        share = f"{_rows(dropped)} of {len(unknown):,}"
        corpus.notes.append(f"{pairs.table.name}: dropped {share} with an unknown id, such as {example}.")
