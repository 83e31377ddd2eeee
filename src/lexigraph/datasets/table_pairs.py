"""Edges and interactions: tables of weighted pairs of names, read into arrays of numbers."""

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.errors import UserError
from lexigraph.corpus import Relation, numbered, other_number_form
from lexigraph.datasets.table_columns import Columns
from lexigraph.tables.reader import Reader, quoted
from lexigraph.tables.reading import Source, open_table
from lexigraph.tables.weights import Weights

Edges: TypeAlias = "Source | Mapping[str, Source] | None"


@dataclass
class WeightedPairs:
    table: Reader
    first_row: int
    left: np.ndarray  # indices into `ids`
    right: np.ndarray  # indices into `targets`
    weights: np.ndarray | None
    ids: list[str]  # the ids that were known, then the others in order of appearance
    targets: list[str]

    def as_links(self, known: int) -> Relation:
        """Links among the first `known` ids."""
        kept = (self.left < known) & (self.right < known)
        weights = None if self.weights is None else self.weights[kept]
        return Relation.of_links(self.ids[:known], self.left[kept], self.right[kept], weights)

    def as_interactions(self, known: int) -> Relation:
        """The items of the first `known` ids. Counts of a repeated pair add up."""
        counts = np.ones(len(self.left), np.float32) if self.weights is None else self.weights
        kept = (self.left < known) & (counts > 0)
        matrix = csr_array((counts[kept], (self.left[kept], self.right[kept])), (known, len(self.targets)))
        return with_used_targets(matrix, self.targets)

    def no_match(self, nodes: str, example: str) -> UserError:
        first = f"{quoted(self.ids[self.left[0]])} and {quoted(self.targets[self.right[0]])}"
        return UserError(
            f"{self.table.name}: no row matches the ids of {nodes}. Row {self.first_row} has {first}, "
            f"and the ids look like {quoted(example)}. Write ids the same way in both."
        )


def named_edges(edges: Edges) -> Mapping[str, Source]:
    if edges is None:
        return {}
    return edges if isinstance(edges, Mapping) else {"links": edges}


def with_used_targets(matrix: csr_array, targets: list[str]) -> Relation:
    used = np.zeros(len(targets), bool)
    used[matrix.indices] = True
    kept = np.flatnonzero(used)
    return Relation(matrix=matrix[:, kept], targets=[targets[place] for place in kept.tolist()])


def read_edges(source: Source, columns: Columns, known: Iterable[str], encoding: str | None) -> WeightedPairs:
    table = open_table(source, [columns.src_column, columns.dst_column], "edges", encoding=encoding)
    ends = columns.required(table, "src_column"), columns.required(table, "dst_column")
    ids = _Numbering(known)
    return _read_pairs(table, *ends, columns.optional(table, "weight_column"), ids, ids)


def read_interactions(
    source: Source, columns: Columns, known: Iterable[str], encoding: str | None
) -> WeightedPairs:
    node_id = columns.id_column or columns.interaction_id_column
    table = open_table(
        source,
        [columns.interaction_id_column, node_id, columns.item_column],
        "interactions",
        encoding=encoding,
    )
    # Prefer the nodes' id column, such as `query_id`: a log's own `id` usually numbers its rows.
    uses_node_id = columns.interaction_id_column == Columns.interaction_id_column and table.has(node_id)
    row_id = node_id if uses_node_id else columns.required(table, "interaction_id_column")
    item, weight = columns.required(table, "item_column"), columns.optional(table, "count_column")
    return _read_pairs(table, row_id, item, weight, _Numbering(known), _Numbering(()))


class _Numbering(dict[str, int]):
    """Gives each new name the next number, unless it is a known id written differently, as 1.0 is 1."""

    def __init__(self, known: Iterable[str]) -> None:
        self.names = list(known)
        self._known = len(self.names)
        super().__init__(numbered(self.names))

    def __missing__(self, name: str) -> int:
        number = self.get(other_number_form(name), self._known)
        if number >= self._known:
            number = len(self.names)
            self.names.append(name)
        self[name] = number
        return number


def _read_pairs(
    table: Reader, left: str, right: str, weight: str | None, ids: _Numbering, targets: _Numbering
) -> WeightedPairs:
    lefts, rights, weights = array("i"), array("i"), Weights(table)
    first_row = 0
    for block in table.blocks(filter(None, [left, right, weight])):
        first_row = first_row or block.rows[0]
        for column, numbering, numbers in (left, ids, lefts), (right, targets, rights):
            names = block.cells[column]
            if not all(names):
                raise table.error(
                    block.rows[names.index("")], f"{column!r} is empty. Fill or delete the row."
                )
            numbers.fromlist(list(map(numbering.__getitem__, names)))
        if weight:
            weights.extend(block, weight)
    if not lefts:
        raise UserError(f"{table.name} has no rows. Add some, or leave the table out.")
    return WeightedPairs(
        table, first_row, np.asarray(lefts), np.asarray(rights), weights.finish(), ids.names, targets.names
    )
