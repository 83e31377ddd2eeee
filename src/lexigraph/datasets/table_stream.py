"""New rows to predict, a batch at a time, each with its own edges and interactions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lexigraph.console import log
from lexigraph.corpus import Corpus, Relation, numbered, positions
from lexigraph.datasets.table_columns import Columns, joined_texts
from lexigraph.datasets.table_corpus import require_ids
from lexigraph.datasets.table_pairs import (
    Edges,
    Pairs,
    named_edges,
    read_edges,
    read_interactions,
    with_used_targets,
)
from lexigraph.errors import UserError
from lexigraph.tables.files import existing_file, format_of
from lexigraph.tables.lines import file_lines, standard_input_lines
from lexigraph.tables.reader import Block
from lexigraph.tables.reading import Source, open_table


def new_rows(
    source: Source,
    edges: Edges = None,
    interactions: "Source | None" = None,
    columns: Columns | None = None,
    batch_rows: int = 4096,
) -> Iterator[Corpus]:
    """`source` is a table, a .txt file with one text a line, or "-" for such lines on standard input.

    Edges and interactions are held in memory; the rows are not.
    """
    columns = columns or Columns()
    relations = named_edges(edges)
    related = bool(relations) or interactions is not None
    links = {name: _Lookup.of_edges(table, columns) for name, table in relations.items()}
    items = None if interactions is None else _Lookup.of_interactions(interactions, columns)

    example = None
    for batch in _batches(source, columns, batch_rows, needs_ids=related):
        example = example or batch.ids[0]
        batch.links = {name: lookup.rows(batch.ids) for name, lookup in links.items()}
        batch.interactions = items.rows(batch.ids) if items else None
        yield batch
    if example is not None:
        # One relation among several may well have nothing for a few new rows.
        for lookups in list(links.values()), [items] if items else []:
            if lookups and not any(lookup.matched for lookup in lookups):
                raise lookups[0].pairs.no_match("the input", example)


class _Lookup:
    """A whole table of pairs, from which each batch takes its rows by id."""

    def __init__(self, pairs: Pairs, relation: Relation) -> None:
        self.pairs = pairs
        self.matched = False
        self._relation = relation
        self._index = numbered(pairs.ids)

    # No pair has an empty id, so "" reserves row 0 as the empty row, for ids that have no pair.
    @classmethod
    def of_edges(cls, source: Source, columns: Columns) -> "_Lookup":
        pairs = read_edges(source, columns, [""])
        return cls(pairs, pairs.as_links(len(pairs.ids)))

    @classmethod
    def of_interactions(cls, source: Source, columns: Columns) -> "_Lookup":
        pairs = read_interactions(source, columns, [""])
        return cls(pairs, pairs.as_interactions(len(pairs.ids)))

    def rows(self, ids: list[str]) -> Relation:
        places = np.maximum(positions(ids, self._index), 0)
        self.matched |= bool(places.any())
        return with_used_targets(self._relation.matrix[places], self._relation.targets)


def _batches(source: Source, columns: Columns, size: int, needs_ids: bool) -> Iterator[Corpus]:
    if not isinstance(source, str | Path):
        return _table_batches(source, columns, size, needs_ids)
    if str(source) == "-":
        lines = standard_input_lines(size)
    elif format_of(path := existing_file(source)) == ".txt":
        lines = file_lines(path, size)
    else:
        return _table_batches(source, columns, size, needs_ids)
    if needs_ids:
        raise UserError("Edges and interactions need ids, and plain text has none. Give a table with ids.")
    return _numbered_batches(lines)


def _table_batches(source: Source, columns: Columns, size: int, needs_ids: bool) -> Iterator[Corpus]:
    table = open_table(source, [*columns.of_nodes(), "text", "id"])
    # The standard names serve where those of the training table are absent.
    text_columns = columns.text_columns
    if table.has("text") and not any(map(table.has, text_columns)):
        text_columns = ["text"]
    for name in text_columns:
        table.require(name, "The model was trained on that column: rename one to match")
    row_id = next(
        (name for name in (columns.id_column, "id") if columns.id_column and table.has(name or "")), None
    )
    if needs_ids:
        require_ids(table, row_id or columns.id_column)
    for note in table.notes:
        log.warning(note)

    blocks = table.blocks(filter(None, [*text_columns, row_id]), size)
    if row_id is None:
        return _numbered_batches(joined_texts(block, text_columns) for block in _noting_gaps(blocks))
    return (Corpus(ids=block.cells[row_id], texts=joined_texts(block, text_columns)) for block in blocks)


def _noting_gaps(blocks: Iterator[Block]) -> Iterator[Block]:
    """Without ids, answers are matched to rows by their order, which a skipped row would shift."""
    first, kept, skipped = None, 0, 0
    for block in blocks:
        first, kept = block.rows[0] if first is None else first, kept + len(block.rows)
        skipped = block.rows[-1] - first + 1 - kept
        yield block
    if skipped:
        log.warning(
            "Skipped %d empty rows, so later ids no longer match the file's rows. Add an id column.", skipped
        )


def _numbered_batches(batches: Iterator[list[str]]) -> Iterator[Corpus]:
    first = 1
    for texts in batches:
        yield Corpus(ids=list(map(str, range(first, first + len(texts)))), texts=texts)
        first += len(texts)
