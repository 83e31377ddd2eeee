"""A 0/1 matrix as `y`: each row becomes the names of its columns, and answers become such a matrix."""

from collections.abc import Iterable
from itertools import count, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, csr_matrix, issparse, vstack

from lexigraph.core.errors import UserError
from lexigraph.corpus import NO_LABEL, without_point_zero
from lexigraph.datasets.given_labels import GivenLabels
from lexigraph.tables.reader import cell_text, listed


def described(matrix: Any) -> GivenLabels:
    """Its classes are its columns: a DataFrame's names, or else their numbers."""
    framed = isinstance(matrix, pd.DataFrame)
    columns = matrix.columns if framed else pd.RangeIndex(matrix.shape[1])
    numbers = columns.dtype.kind in "iuf"
    values = columns.tolist() if numbers else list(map(str, columns))
    names = list(map(cell_text, values))
    if "" in names or len(set(map(without_point_zero, names))) < len(names):
        raise UserError(f"The columns of y are {listed(names)}. Give each a name of its own.")
    cells = matrix.dropna().head(1).infer_objects().dtypes.iloc[0] if framed else matrix.dtype
    cells = np.dtype(getattr(cells, "numpy_dtype", cells) if cells.kind in "biuf" else int)
    return GivenLabels(
        names=names,
        values=values,
        dtype=np.array(values).dtype.name if numbers else "object",
        form="frame" if framed else "sparse" if issparse(matrix) else "array",
        cell_dtype=cells.name,
    )


def free_separator(names: list[str]) -> str:
    taken = set("".join(names))
    marks = map(chr, count(ord("|")))
    return next(mark for mark in marks if mark not in taken and mark.isprintable())


def label_lists(matrix: Any, names: list[str]) -> pd.Series:
    """A row of missing values is unlabelled. A row of zeros is an example, of a class for having none."""
    ones, unlabelled = _ones(matrix)
    nothing = NO_LABEL
    while nothing in names:
        nothing = f"({nothing})"
    labels = np.array(names, object)[ones.indices].tolist()
    lists = (labels[start:end] or [nothing] for start, end in pairwise(ones.indptr.tolist()))
    return pd.Series(
        [None if skip else own for own, skip in zip(lists, unlabelled, strict=True)], dtype=object
    )


def _ones(matrix: Any) -> tuple[csr_array, np.ndarray]:
    mend = "A y of several columns holds 0 and 1, a column for each class"
    try:
        if not issparse(matrix):
            matrix = pd.DataFrame(matrix).astype("Float32").to_numpy(np.float32, na_value=np.nan)
    except (TypeError, ValueError):
        raise UserError(f"y holds something other than numbers. {mend}.") from None
    cells = csr_array(matrix, copy=True)
    cells.sum_duplicates()
    cells.eliminate_zeros()
    rows = np.repeat(np.arange(cells.shape[0]), np.diff(cells.indptr))
    unlabelled = np.bincount(rows, np.isnan(cells.data), cells.shape[0]) == cells.shape[1]
    for place in np.flatnonzero((cells.data != 1) & ~unlabelled[rows])[:1]:
        raise UserError(
            f"y, row {rows[place] + 1}: column {cells.indices[place] + 1} holds {cells.data[place]:g}. "
            f"{mend}; a row without labels is missing in every column."
        )
    return cells, unlabelled


def in_model_order(matrix: Any, given: GivenLabels) -> Any:
    """For scoring. A DataFrame's columns go by name, unless the model's have none."""
    if isinstance(matrix, pd.DataFrame) and given.form not in ("array", "sparse"):
        names = described(matrix).names
        if set(names) != set(given.names):
            raise UserError(f"The columns of y are {listed(names)}. Give the model's: {listed(given.names)}.")
        return matrix.iloc[:, np.argsort(given.places(names))]
    if matrix.shape[1] != len(given.names):
        raise UserError(
            f"y has {matrix.shape[1]:,} columns. Give one for each of {len(given.names):,} classes."
        )
    return matrix


def in_kind(blocks: Iterable[csr_array], given: GivenLabels, index: pd.Index) -> Any:
    """Blocks of rows × classes, as the kind of matrix that the model was fitted to."""
    empty = csr_matrix((0, len(given.names)), dtype=bool)
    chosen = vstack([empty, *map(csr_matrix, blocks)], "csr")
    if given.form == "sparse":
        return chosen.astype(given.cell_dtype)
    dense = chosen.toarray().astype(given.cell_dtype)
    return pd.DataFrame(dense, index, given.values) if given.form == "frame" else dense
