"""What a dataset becomes: ids, texts, labels and the relations between rows."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from lexigraph.parts import Part

PATH_SEPARATOR = ">"  # between the levels of a label that is a path in a category tree
NO_LABEL = "(none)"  # where rows have several labels, the class of a row to which none applies
_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]*)(\.0)?")


def numbered(names: Sequence[str]) -> dict[str, int]:
    return dict(zip(names, range(len(names)), strict=True))


def positions(names: Sequence[str], index: dict[str, int]) -> np.ndarray:
    """Each name's number in `index`, or -1."""
    return np.fromiter(map(index.get, names, repeat(-1)), np.int32, len(names))


def without_point_zero(name: str) -> str:
    """1 for 1.0, as pandas writes whole numbers in a column with gaps. 1.10, 1.00 and 007.0 are codes."""
    return name[:-2] if name.endswith(".0") and _WHOLE_NUMBER.fullmatch(name) else name


def other_number_form(name: str) -> str:
    """1 for 1.0, and 1.0 for 1. Any other name stays."""
    if not (number := _WHOLE_NUMBER.fullmatch(name)):
        return name
    return number[1] if number[2] else f"{name}.0"


def path_levels(label: str, separator: str | None) -> list[str]:
    """A path has no empty level, so `>5 years` is one level."""
    levels = label.split(separator) if separator else [label]
    return levels if all(map(str.strip, levels)) else [label]


def split_labels(cell: str, separator: str | None) -> list[str]:
    labels = [cell] if separator is None else [label.strip() for label in cell.split(separator)]
    return [label for label in labels if label]


def classes_of(cells: Iterable[str], separator: str | None) -> list[str]:
    return sorted({label for cell in set(cells) for label in split_labels(cell, separator)})


def filtered_indptr(indptr: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """CSR row offsets once only the `kept` entries are left."""
    return np.concatenate([[0], np.cumsum(kept)])[indptr].astype(indptr.dtype)


def move_columns(matrix: csr_array, places: np.ndarray, width: int) -> csr_array:
    """`matrix` with column j moved to `places[j]`, or dropped where that is -1."""
    columns = places[matrix.indices]
    kept = columns >= 0
    starts = filtered_indptr(matrix.indptr, kept)
    moved = csr_array((matrix.data[kept], columns[kept], starts), shape=(matrix.shape[0], width))
    moved.sum_duplicates()
    return moved


class Relation(Part, kind="data/relation"):
    """Weights from a corpus's rows to named targets: row ids for links, items for interactions.

    Targets go by name so that new rows can point at the rows a saved model was trained on.
    Links are undirected: each is stored from both of its ends, and none joins a row to itself.
    """

    matrix: csr_array  # rows × targets, float32
    targets: list[str]

    @classmethod
    def of_links(
        cls, ids: list[str], source: np.ndarray, target: np.ndarray, weight: np.ndarray | None = None
    ) -> Self:
        """Links between row numbers. A pair that is listed more than once keeps its largest weight."""
        between = source != target
        if weight is not None:
            between &= weight > 0
        source, target = source[between].astype(np.int32), target[between].astype(np.int32)
        shape = (len(ids), len(ids))
        if weight is None:
            listed = csr_array((np.ones(len(source), bool), (source, target)), shape=shape)
        else:
            weight = weight[between]
            heaviest_first = np.argsort(-weight, kind="stable")
            pairs = source.astype(np.int64) * len(ids) + target
            kept = heaviest_first[np.unique(pairs[heaviest_first], return_index=True)[1]]
            listed = csr_array((weight[kept], (source[kept], target[kept])), shape=shape)
        return cls(matrix=listed.maximum(listed.T).astype(np.float32), targets=ids)

    def onto(self, index: dict[str, int]) -> csr_array:
        """The matrix with its columns numbered by `index`, without the targets that `index` lacks."""
        places = positions(self.targets, index)
        if len(places) == len(index) and np.array_equal(places, np.arange(len(index))):
            return self.matrix
        return move_columns(self.matrix, places, len(index))

    def take(self, rows: np.ndarray) -> Self:
        return dataclasses.replace(self, matrix=self.matrix[rows])


class NewRelation(Relation):
    """New rows' part of a table of edges or interactions, which may write a stored 1 as 1.0."""

    looped: frozenset[str] = frozenset()  # ids that an edge joins to themselves, which the matrix leaves out

    def onto(self, index: dict[str, int]) -> csr_array:
        targets = [name if name in index else other_number_form(name) for name in self.targets]
        return Relation(matrix=self.matrix, targets=targets).onto(index)


class Corpus(Part, kind="data/corpus"):
    ids: list[str]
    texts: list[str]
    labels: list[str] | None = None  # "" marks a row that is to be predicted
    label_separator: str | None = None  # set when a row can have several labels
    path_separator: str | None = PATH_SEPARATOR
    splits: list[str] | None = None  # the dataset's own: "train", "val", "test", or "" without a label
    groups: list[str] | None = None  # rows of one group stay in one split; "" is in no group
    links: dict[str, Relation] = dataclasses.field(default_factory=dict)
    interactions: Relation | None = None
    columns: dict[str, list[str]] = dataclasses.field(default_factory=dict)  # the extra ones, as raw cells
    taxonomy: dict[str, str] | None = None  # the listed classes, each with its description or ""
    synthetic: bool = False
    notes: list[str] = dataclasses.field(default_factory=list)  # what the reader dropped, and why

    def __len__(self) -> int:
        return len(self.ids)

    def stored_settings(self) -> dict[str, Any]:
        """Without extra columns or a taxonomy, it has the fingerprint that earlier runs recorded."""
        later = ("columns", "taxonomy")
        return {name: value for name, value in self.settings().items() if name not in later or value}

    def take(self, rows: np.ndarray) -> Self:
        """These rows alone. Their links to the other rows are kept, by id."""
        numbers = rows.tolist()

        def pick(column: list[str] | None) -> list[str] | None:
            return None if column is None else [column[row] for row in numbers]

        return dataclasses.replace(
            self,
            ids=[self.ids[row] for row in numbers],
            texts=[self.texts[row] for row in numbers],
            labels=pick(self.labels),
            splits=pick(self.splits),
            groups=pick(self.groups),
            links={name: relation.take(rows) for name, relation in self.links.items()},
            interactions=self.interactions and self.interactions.take(rows),
            columns={name: [cells[row] for row in numbers] for name, cells in self.columns.items()},
        )

    def without_labels(self) -> Self:
        return dataclasses.replace(self, labels=None, splits=None)
