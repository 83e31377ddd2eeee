"""Products of sparse matrices that work out only the entries that are wanted."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array

from lexigraph.ops.compiled import compiled, over_rows, packed, prefetch, unpacked

Csr = tuple[np.ndarray, np.ndarray, np.ndarray]

AHEAD = 4  # rows


def top_product(left: csr_array, right: csr_array, limit: int = 0) -> csr_array:
    """`left @ right`, or each row's `limit` largest entries of it: largest first, and ties by column."""
    _check_inner(left.shape[1], right.shape[0])
    work = np.diff(left.indptr) * (1 + right.nnz // max(right.shape[0], 1))
    width = right.shape[1]
    pieces = over_rows(_top_product, work, unpacked(left), unpacked(right), width, min(limit, width))
    return packed(pieces, width)


def strongest(matrix: csr_array, limit: int) -> csr_array:
    """The `limit` largest entries of each row."""
    return top_product(matrix, eye_array(matrix.shape[1], dtype=np.float32, format="csr"), limit)


def sampled_product(left: csr_array, right: csr_array, pattern: csr_array) -> np.ndarray:
    """`left @ right.T` at each stored entry of `pattern`, in its order."""
    _check_inner((left.shape[1], left.shape[0], right.shape[0]), (right.shape[1], *pattern.shape))
    values, wanted = np.empty(pattern.nnz, np.float32), np.diff(pattern.indptr)
    work = wanted * np.int64(1 + right.nnz // max(right.shape[0], 1)) + np.diff(left.indptr) * (wanted > 0)
    places = pattern.indptr.astype(np.uint64), pattern.indices.astype(np.uint32)
    over_rows(_sampled_product, work, unpacked(left), unpacked(right), *places, left.shape[1], values)
    return values


def scaled_unit_rows(matrix: csr_array, scales: np.ndarray) -> csr_array:
    """Each column times its scale, and then each row at length 1."""
    _check_inner(matrix.shape[1], len(scales))
    values = np.empty(matrix.nnz, np.float32)
    over_rows(_scaled_unit_rows, np.diff(matrix.indptr), unpacked(matrix), scales, values)
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def _check_inner(found: object, expected: object) -> None:
    if found != expected:  # compiled loops trust their indices
        raise ValueError(f"The shapes do not match: {found} and {expected}")


@compiled
def _top_product(first: int, last: int, left: Csr, right: Csr, width: int, limit: int) -> Csr:
    room = (last - first) * limit
    if not limit:
        for row in range(first, last):
            reached: Any = 0
            for inner in left[1][left[0][row] : left[0][row + 1]]:
                reached += np.int64(right[0][inner + 1] - right[0][inner])
            room += min(reached, width)
    lengths, columns, values = (
        np.zeros(last - first, np.int32),
        np.empty(room, np.uint32),
        np.empty(room, np.float32),
    )
    sums, seen, touched, used = (
        np.zeros(width, np.float32),
        np.zeros(width, np.uint8),
        np.empty(width + 1, np.uint32),
        0,
    )
    for row in range(first, last):
        found = touched[: _accumulate(left, row, right, sums, seen, touched)]
        count = (
            _largest(found, sums, columns[used : used + limit], values[used : used + limit])
            if limit
            else len(found)
        )
        for place, column in enumerate(found):
            if not limit:
                columns[used + place], values[used + place] = column, sums[column]
            sums[column], seen[column] = 0, 0
        lengths[row - first], used = count, used + count
    return lengths, columns[:used], values[:used]


@compiled
def _accumulate(
    left: Csr, row: int, right: Csr, sums: np.ndarray, seen: np.ndarray, touched: np.ndarray
) -> int:
    """Adds one row of the product to `sums`. Returns how many columns it has listed in `touched`."""
    (starts, inner, factors), (right_starts, columns, values), count = left, right, np.uint64(0)
    for entry in range(starts[row], starts[row + 1]):
        prefetch_rows(right, inner, np.int64(entry))
        factor = factors[entry]
        for other in range(right_starts[inner[entry]], right_starts[inner[entry] + 1]):
            column = columns[other]
            touched[count] = column
            count += np.uint64(seen[column] == 0)  # without a branch, which the processor could not predict
            seen[column] = 1
            sums[column] += factor * values[other]
    return np.int64(count)  # type: ignore[return-value]


@compiled
def _largest(found: np.ndarray, sums: np.ndarray, columns: np.ndarray, values: np.ndarray) -> int:
    """An insertion sort into `columns` and `values`, out of whose end the smallest entry falls."""
    count, least = 0, np.float32(-np.inf)
    for column in found:
        value, place = sums[column], count
        if value < least:
            continue
        while place and (
            value > values[place - 1] or (value == values[place - 1] and column < columns[place - 1])
        ):
            if place < len(values):
                columns[place], values[place] = columns[place - 1], values[place - 1]
            place -= 1
        if place < len(values):
            columns[place], values[place], count = column, value, min(count + 1, len(values))
        if count == len(values):
            least = values[count - 1]
    return count


@compiled
def _sampled_product(
    first: int,
    last: int,
    left: Csr,
    right: Csr,
    starts: np.ndarray,
    wanted: np.ndarray,
    width: int,
    out: np.ndarray,
) -> None:
    """Each row of `left` is made dense once, and meets all the rows that it is wanted with."""
    left_starts, left_columns, left_values = left
    dense = np.zeros(width, np.float32)
    for row in range(first, last):
        if starts[row] < starts[row + 1]:
            for entry in range(left_starts[row], left_starts[row + 1]):
                dense[left_columns[entry]] += left_values[entry]
            for entry in range(starts[row], starts[row + 1]):
                prefetch_rows(right, wanted, np.int64(entry))
                out[entry] = dot(right, wanted[entry], dense)
            for entry in range(left_starts[row], left_starts[row + 1]):
                dense[left_columns[entry]] = 0


@compiled
def prefetch_rows(matrix: Csr, rows: np.ndarray, turn: int) -> None:
    """Starts loading the rows soon after `rows[turn]`. Waiting for them would take most of the time."""
    starts, columns, values = matrix
    if turn + 2 * AHEAD < len(rows):
        prefetch(starts, np.int64(rows[turn + 2 * AHEAD]))
        first, last = np.int64(starts[rows[turn + AHEAD]]), np.int64(starts[rows[turn + AHEAD] + 1])
        for entry in range(first, min(last, first + 256), 16):  # 16 entries are a line of the cache
            prefetch(columns, entry)
            prefetch(values, entry)


@compiled
def dot(matrix: Csr, row: int, dense: np.ndarray) -> np.float32:
    starts, columns, values = matrix
    total = np.float32(0)
    for entry in range(starts[row], starts[row + 1]):
        total += values[entry] * dense[columns[entry]]
    return total


@compiled
def _scaled_unit_rows(first: int, last: int, matrix: Csr, scales: np.ndarray, out: np.ndarray) -> None:
    starts, columns, values = matrix
    for row in range(first, last):
        squares = np.float32(1e-30)
        for entry in range(starts[row], starts[row + 1]):
            out[entry] = values[entry] * scales[columns[entry]]
            squares += out[entry] * out[entry]
        shrink = np.float32(1) / np.sqrt(squares)
        for entry in range(starts[row], starts[row + 1]):
            out[entry] *= shrink
