"""Linear SVMs, one for each class, by dual coordinate descent (Hsieh et al. 2008).

A class minimises λ‖w‖² + Σ max(0, margin - s w·x)², with one margin for its rows and one for its negatives.
With signs s = ±1, the solution is w = Σ s a x for some a ≥ 0, and a step solves for one row's a.
A class works on one dense w, which stays in the processor's cache.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from lexigraph.ops.compiled import compiled, over_rows, packed, unpacked
from lexigraph.ops.products import Csr, dot, prefetch_rows

SLACK = 0.05  # a row this far beyond its margin sits out until the others are solved
UNMOVED = np.float32(-1)  # in place of a dual that has always been 0
HALF = np.uint64(32)  # bits


class Solver(NamedTuple):
    penalty: float  # λ
    passes: int  # at most
    tolerance: float  # of the dual's slope in any one row
    least_weight: float  # that is kept
    seed: int

    def fit(self, features: csr_array, examples: csr_array, margins: np.ndarray) -> tuple[csr_array, bool]:
        """Classes × columns, and whether every class met the tolerance.

        `examples` is classes × rows: positive for a class's own rows, and negative for its negatives.
        `margins` is classes × 2, its negatives' first.
        """
        matrix, width = unpacked(features), features.shape[1]
        work = np.diff(examples.indptr) * np.int64(1 + features.nnz // max(features.shape[0], 1))
        penalty, solved = np.float32(self.penalty), np.ones(len(margins), bool)
        settings = _squared_lengths(matrix) + penalty, penalty, self.passes, np.float32(self.tolerance)
        task = unpacked(examples), margins.astype(np.float32), solved
        pieces = over_rows(_fit, work, matrix, width, task, settings, float(self.least_weight), self.seed)
        return packed(pieces, width), bool(solved.all())


@compiled
def _squared_lengths(matrix: Csr) -> np.ndarray:
    starts, _, values = matrix
    squares = np.zeros(len(starts) - 1, np.float32)
    for row in range(len(squares)):
        total = np.float32(0)
        for entry in range(starts[row], starts[row + 1]):
            total += values[entry] * values[entry]
        squares[row] = total
    return squares


@compiled
def _fit(
    first: int, last: int, features: Csr, width: int, task: tuple, settings: tuple, least: float, seed: int
) -> Csr:
    (starts, terms, _), ((bounds, example_rows, example_signs), margins, solved) = features, task
    lengths, weights, used = np.zeros(last - first, np.int32), np.zeros(width, np.float32), 0
    columns, values = np.empty(0, np.uint32), np.empty(0, np.float32)
    for label in range(first, last):
        span = slice(np.int64(bounds[label]), np.int64(bounds[label + 1]))
        rows, signs = example_rows[span].copy(), np.sign(example_signs[span])
        if not (signs > 0).any():
            continue
        if used + width >= len(values):
            columns = np.concatenate((columns[:used], np.empty(used + 2 * width + 1, np.uint32)))
            values = np.concatenate((values[:used], np.empty(used + 2 * width + 1, np.float32)))
        duals = np.full(len(rows), UNMOVED)
        solved[label] = _descend(
            features, (rows, signs, duals), margins[label], weights, settings, seed + label
        )
        start, moved = used, rows[duals != UNMOVED]
        for turn, row in enumerate(moved):  # only these rows' terms have weights
            prefetch_rows(features, moved, turn)
            for entry in range(starts[row], starts[row + 1]):
                columns[used], values[used], weights[terms[entry]] = terms[entry], weights[terms[entry]], 0
                used += abs(values[used]) > least
        lengths[label - first] = used - start
    return lengths, columns[:used].copy(), values[:used].copy()


@compiled
def _descend(
    features: Csr, examples: tuple, margins: np.ndarray, weights: np.ndarray, settings: tuple, seed: int
) -> bool:
    """Changes `weights` and the examples' duals and order. Returns whether it met the tolerance."""
    (starts, terms, amounts), (curvatures, penalty, passes, tolerance) = features, settings
    (rows, signs, duals), active, state = examples, len(examples[0]), np.uint64(seed)
    for number in range(passes):
        for turn in range(active):  # a shuffle, by Knuth's linear congruential generator
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            _swap(rows, signs, duals, turn, np.int64(((state >> HALF) * np.uint64(turn + 1)) >> HALF))
        staying, steepest = 0, np.float32(0)
        for turn in range(active):
            prefetch_rows(features, rows, turn)
            row, sign, dual = rows[turn], signs[turn], max(duals[turn], np.float32(0))
            slope = margins[int(sign > 0)] - sign * dot(features, row, weights) - penalty * dual
            if (pull := abs(slope) if dual > 0 else slope) > tolerance / 3:
                duals[turn], steepest = (
                    max(dual + slope / curvatures[row], np.float32(0)),
                    max(steepest, pull),
                )
                step = sign * (duals[turn] - dual)
                for entry in range(starts[row], starts[row + 1]):
                    weights[terms[entry]] += step * amounts[entry]
            if duals[turn] > 0 or slope > -SLACK or number == 0:
                _swap(rows, signs, duals, turn, staying)
                staying += 1
        if steepest <= tolerance and active == len(rows):
            return True
        active = len(rows) if steepest <= tolerance else staying
    return False


@compiled
def _swap(rows: np.ndarray, signs: np.ndarray, duals: np.ndarray, one: int, other: int) -> None:
    rows[one], rows[other] = rows[other], rows[one]
    signs[one], signs[other] = signs[other], signs[one]
    duals[one], duals[other] = duals[other], duals[one]
