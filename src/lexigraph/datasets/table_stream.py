"""New rows to predict, a batch at a time, each with its own edges and interactions."""

import operator
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.console import counted, log
from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus, NewRelation, Relation, numbered, other_number_form, positions
from lexigraph.datasets.table_columns import Columns, joined_texts
from lexigraph.datasets.table_corpus import require_ids, row_numbers, skipped_note
from lexigraph.datasets.table_pairs import (
    Edges,
    WeightedPairs,
    named_edges,
    read_edges,
    read_interactions,
    with_used_targets,
)
from lexigraph.tables.files import existing_file, format_of
from lexigraph.tables.lines import file_lines, standard_input_lines
from lexigraph.tables.reader import Reader, listed
from lexigraph.tables.reading import Source, open_table


def new_rows(
    source: Source,
    edges: Edges = None,
    interactions: "Source | None" = None,
    columns: Columns | None = None,
    batch_rows: int = 4096,
    encoding: str | None = None,
) -> Iterator[Corpus]:
    """`source` is a table, a .txt file with one text a line, or "-" for such lines on standard input.

    Edges and interactions are held in memory; the rows are not.
    """
    columns = columns or Columns()
    relations = named_edges(edges)
    related = bool(relations) or interactions is not None
    links = {name: _Lookup.of_edges(table, columns, encoding) for name, table in relations.items()}
    items = None if interactions is None else _Lookup.of_interactions(interactions, columns, encoding)

    example = None
    for batch in _batches(source, columns, batch_rows, encoding, needs_ids=related):
        example = example or batch.ids[0]
        batch.links = {name: lookup.rows(batch.ids) for name, lookup in links.items()}
        batch.interactions = items.rows(batch.ids) if items else None
        yield batch
    if example is not None:
        # One relation among several may well have nothing for a few new rows.
        for lookups in list(links.values()), [items] if items else []:
            if lookups and not any(lookup.matched for lookup in lookups):
                raise lookups[0].pairs.no_match("the input", example)


def is_plain_text(source: Source) -> bool:
    if not isinstance(source, str | Path):
        return False
    return str(source) == "-" or format_of(Path(source).expanduser()) == ".txt"


def open_new_table(source: Source, columns: Columns, encoding: str | None) -> Reader:
    return open_table(source, [*columns.of_nodes(), "text", "id"], encoding=encoding)


class _Lookup:
    """A whole table of pairs, from which each batch takes its rows by id."""

    def __init__(
        self,
        pairs: WeightedPairs,
        relation: Relation,
        merge: Callable[[csr_array, csr_array], csr_array],
        looped: frozenset[str] = frozenset(),
    ) -> None:
        self.pairs = pairs
        self.matched = False
        self._relation, self._merge, self._looped = relation, merge, looped
        self._index = numbered(pairs.ids)
        for note in pairs.table.notes:
            log.warning("%s", note)

    # No pair has an empty id, so "" reserves row 0 as the empty row, for ids that have no pair.
    @classmethod
    def of_edges(cls, source: Source, columns: Columns, encoding: str | None) -> "_Lookup":
        pairs = read_edges(source, columns, [""], encoding)
        looped = [pairs.ids[place] for place in pairs.left[pairs.left == pairs.right].tolist()]
        spellings = frozenset([*looped, *map(other_number_form, looped)])
        return cls(pairs, pairs.as_links(len(pairs.ids)), csr_array.maximum, spellings)

    @classmethod
    def of_interactions(cls, source: Source, columns: Columns, encoding: str | None) -> "_Lookup":
        pairs = read_interactions(source, columns, [""], encoding)
        return cls(pairs, pairs.as_interactions(len(pairs.ids)), operator.add)

    def rows(self, ids: list[str]) -> Relation:
        """Row 1 also gets the pairs of 1.0, unless a row has that name."""
        taken = set(ids)
        aliases = ["" if name in taken else name for name in map(other_number_form, ids)]
        places, others = (np.maximum(positions(names, self._index), 0) for names in (ids, aliases))
        self.matched |= bool(places.any() or others.any())
        matrix = self._relation.matrix[places]
        if others.any():
            matrix = self._merge(matrix, self._relation.matrix[others])
        used = with_used_targets(matrix, self._relation.targets)
        return NewRelation(matrix=used.matrix, targets=used.targets, looped=self._looped)


def _batches(
    source: Source, columns: Columns, size: int, encoding: str | None, needs_ids: bool
) -> Iterator[Corpus]:
    if not is_plain_text(source):
        return _table_batches(open_new_table(source, columns, encoding), columns, size, needs_ids)
    if str(source) == "-":
        lines = standard_input_lines(size, encoding)
    else:
        lines = file_lines(existing_file(source), size, encoding)
    if needs_ids:
        raise UserError("Edges and interactions need ids, and plain text has none. Give a table with ids.")
    if columns.extra_kinds:
        raise UserError(
            f"The model also reads {listed(columns.extra_kinds)}, and plain text has no columns. "
            "Give a table that has them. Their cells may be empty."
        )
    return _numbered_lines(lines)


def _table_batches(table: Reader, columns: Columns, size: int, needs_ids: bool) -> Iterator[Corpus]:
    # Fall back on `text` and `id` where the training table's names are absent.
    text_columns = columns.text_columns
    if table.has("text") and not any(map(table.has, text_columns)):
        text_columns = ["text"]
    for name in text_columns:
        table.require(name, "The model was trained on that column: rename one to match")
    for name in columns.extra_kinds:
        table.require(name, "The model was trained on that column: add it, even if its cells are empty")
    row_id = next(
        (name for name in (columns.id_column, "id") if columns.id_column and table.has(name or "")), None
    )
    if needs_ids:
        require_ids(table, row_id or columns.id_column)
    for note in table.notes:
        log.warning("%s", note)

    return _read_batches(table, text_columns, list(columns.extra_kinds), row_id, size)


def _read_batches(
    table: Reader, text_columns: list[str], extras: list[str], row_id: str | None, size: int
) -> Iterator[Corpus]:
    kept = skipped = empty = 0
    for block in table.blocks(filter(None, [*text_columns, *extras, row_id]), size):
        texts = joined_texts(block, text_columns)
        kept, empty = kept + len(texts), empty + texts.count("")
        skipped = block.rows[-1] - table.header_row - kept
        ids = block.cells[row_id] if row_id else row_numbers(table, block.rows)
        yield Corpus(ids=ids, texts=texts, columns={name: block.cells[name] for name in extras})
    if skipped and not row_id:
        log.warning("%s", skipped_note(table, skipped))
    if empty:
        log.warning("%s", f"{table.name}: answered {counted(empty, 'row')} with no text.")


def _numbered_lines(batches: Iterator[list[str]]) -> Iterator[Corpus]:
    first = 1
    for texts in batches:
        yield Corpus(ids=list(map(str, range(first, first + len(texts)))), texts=texts)
        first += len(texts)
