"""A table of labelled rows, with its edges and interactions, checked and made into a corpus."""

import unicodedata
from collections import defaultdict

import numpy as np

from lexigraph.corpus import Corpus, split_labels
from lexigraph.datasets.table_columns import Columns, joined_texts, mend_for
from lexigraph.datasets.table_pairs import Edges, Pairs, named_edges, read_edges, read_interactions
from lexigraph.errors import UserError
from lexigraph.tables.reader import Block, Reader, folded, listed, quoted
from lexigraph.tables.reading import Source, open_table

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
    **dict.fromkeys(["", "unlabelled", "unlabeled"], ""),
}


def corpus_from_frames(
    nodes: Source,
    edges: Edges = None,
    interactions: "Source | None" = None,
    columns: Columns | None = None,
    sheet: str | None = None,
) -> Corpus:
    """Each table is a DataFrame or a path."""
    columns = columns or Columns()
    table = open_table(nodes, columns.of_nodes(), "nodes", sheet)
    relations = named_edges(edges)
    corpus = _read_nodes(table, columns, needs_ids=bool(relations) or interactions is not None)
    size = len(corpus)
    for name, source in relations.items():
        pairs = read_edges(source, columns, corpus.ids)
        _note_unknown(corpus, table, pairs, (pairs.left >= size) | (pairs.right >= size))
        if loops := np.count_nonzero((pairs.left == pairs.right) & (pairs.left < size)):
            corpus.notes.append(f"{pairs.table.name}: dropped {_rows(loops)} linking an id to itself.")
        corpus.links[name] = pairs.as_links(size)
    if interactions is not None:
        pairs = read_interactions(interactions, columns, corpus.ids)
        _note_unknown(corpus, table, pairs, pairs.left >= size)
        corpus.interactions = pairs.as_interactions(size)
    return corpus


def require_ids(table: Reader, id_column: str | None) -> None:
    if id_column is None:
        raise UserError("Edges and interactions need ids, not row numbers. Set dataset.id_column.")
    table.require(id_column, f"Edges and interactions need ids, not row numbers. {mend_for('id_column')}")


def _read_nodes(table: Reader, columns: Columns, needs_ids: bool) -> Corpus:
    text_columns = [table.require(name, mend_for("text_column")) for name in columns.text_columns]
    label = columns.required(table, "label_column")
    row_id, split, group = (columns.optional(table, f"{role}_column") for role in ("id", "split", "group"))
    if needs_ids:
        require_ids(table, columns.id_column)
    if folded(label) in map(folded, text_columns):
        raise UserError(f"{label!r} is both the label and a text column. Take it out of text_column.")

    rows: list[int] = []
    cells: dict[str, list[str]] = defaultdict(list)
    names = [*text_columns, *filter(None, [label, row_id, split, group])]
    for block in table.blocks(names, joined={label: columns.label_separator}):
        rows += block.rows
        for name, column in block.cells.items():
            cells[name] += column
    if not rows:
        raise UserError(f"{table.name} has a header but no rows.")

    corpus = Corpus(
        ids=_unique_ids(table, rows, cells[row_id]) if row_id else list(map(str, range(1, len(rows) + 1))),
        texts=joined_texts(Block(rows, cells), text_columns),
        label_separator=columns.label_separator,
        groups=cells[group] if group else None,
        notes=list(table.notes),
    )
    _set_labels(corpus, table, cells[label])
    if split:
        _set_splits(corpus, table, rows, cells[split])
    if not any(corpus.texts):
        raise UserError(f"{table.name}: every text is empty. Check dataset.text_column.")
    if empty := corpus.texts.count(""):
        first = rows[corpus.texts.index("")]
        corpus.notes.append(f"{table.name}: kept {_rows(empty)} with no text, first row {first}.")
    return corpus


def _unique_ids(table: Reader, rows: list[int], ids: list[str]) -> list[str]:
    first_rows: dict[str, int] = {}
    for row, name in zip(rows, ids, strict=True):
        if not name:
            raise table.error(row, "the id is empty. Give the row an id, or delete it.")
        if (first := first_rows.setdefault(name, row)) != row:
            raise table.error(row, f"id {quoted(name)} is repeated from row {first}. Give each row its own.")
    return ids


def _set_labels(corpus: Corpus, table: Reader, cells: list[str]) -> None:
    """Drops the spaces and empty pieces round a separator. There must be two classes."""
    separator = corpus.label_separator
    pieces = {cell: split_labels(cell, separator) for cell in set(cells)}
    classes = set().union(*pieces.values())
    if len(classes) < 2:
        found = f"a single class, {quoted(classes.pop())}" if classes else "no labels"
        raise UserError(f"{table.name} has {found}. Label rows of at least two classes.")
    tidy = {cell: (separator or "").join(labels) for cell, labels in pieces.items()}
    corpus.labels = [tidy[cell] for cell in cells]
    if alike := _look_alikes(classes):
        corpus.notes.append(f"{table.name}: labels {listed(alike)} look alike, but are separate classes.")


def _look_alikes(classes: set[str]) -> list[str]:
    """Labels that differ from another only in letter case, width, spacing or a final full stop."""
    spellings = defaultdict(list)
    for name in sorted(classes):
        spellings["".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")].append(name)
    return [name for names in spellings.values() if len(names) > 1 for name in names]


def _set_splits(corpus: Corpus, table: Reader, rows: list[int], cells: list[str]) -> None:
    for cell in dict.fromkeys(cells):
        if folded(cell) not in _SPLITS:
            mend = "Use train, val or test, or set dataset.split_column=null"
            raise table.error(rows[cells.index(cell)], f"unknown split {quoted(cell)}. {mend}.")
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


def _note_unknown(corpus: Corpus, nodes: Reader, pairs: Pairs, unknown: np.ndarray) -> None:
    if unknown.all():
        raise pairs.no_match(nodes.name, corpus.ids[0])
    corpus.notes += pairs.table.notes
    if dropped := np.count_nonzero(unknown):
        example = quoted(pairs.ids[len(corpus)])
        share = f"{_rows(dropped)} of {len(unknown):,}"
        corpus.notes.append(f"{pairs.table.name}: dropped {share} with an unknown id, such as {example}.")


def _rows(count: int | np.integer) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
