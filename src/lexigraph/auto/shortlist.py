"""Shortlists: the few classes that each row could well have. Sources train on these, and score no others."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from lexigraph.ops.compiled import compiled, over_rows, packed, unpacked
from lexigraph.ops.products import Csr, sampled_product, scaled_unit_rows, strongest, top_product
from lexigraph.parts import Part

HEAVY = 0.8  # of the mean square of a row's terms, for a term to vote
LEAST_VOTE = 0.02
NAME_ROWS = 2  # a class's name counts as this many of its rows


@dataclass(frozen=True)
class Shortlist:
    classes: np.ndarray  # rows × places, int32. A row lists a class once
    votes: np.ndarray  # what its terms gave each
    scored: np.ndarray  # the places that are worth the sources' time; the others score 0
    total: int  # classes in all

    @classmethod
    def of(cls, proposals: csr_array, width: int, filler: np.ndarray, least_share: float = 0) -> Self:
        """Each row's `proposals` in their order, and then the classes of `filler`, which has them all.

        A class is scored if it has `least_share` of the row's best vote.
        """
        shortlist = cls._filled(np.empty((proposals.shape[0], 0), np.int32), proposals, width, filler)
        if least_share:
            np.greater(shortlist.votes, least_share * shortlist.votes[:, :1], out=shortlist.scored)
        return shortlist

    @classmethod
    def of_all(cls, rows: int, total: int) -> Self:
        return cls.of(csr_array((rows, total), dtype=np.float32), total, np.arange(total))

    def __getitem__(self, rows: np.ndarray | tuple[slice, slice]) -> Self:
        return type(self)(self.classes[rows], self.votes[rows], self.scored[rows], self.total)

    @cached_property
    def by_class(self) -> csr_array:
        """Classes × rows, for the scored places. Each entry holds its place in the flattened `classes`."""
        places = np.flatnonzero(self.scored).astype(np.int32)
        starts = np.zeros(len(self.classes) + 1, np.int32)
        np.cumsum(self.scored.sum(1), out=starts[1:])
        by_row = csr_array((places, self.classes.ravel()[places], starts), (len(self.classes), self.total))
        return csr_array(by_row.T)

    def product(self, view: csr_array, weights: csr_array) -> np.ndarray:
        """`view @ weights.T` at the listed classes. `weights` is classes × columns."""
        scores = np.zeros(self.classes.size, np.float32)
        scores[self.by_class.data] = sampled_product(weights, view, self.by_class)
        return scores.reshape(self.classes.shape)

    def extended(self, proposals: csr_array, width: int, filler: np.ndarray) -> Self:
        """Each row widened by its `proposals`. Here `filler` only pads, and is not scored."""
        longer, listed = self._filled(self.classes, proposals, width, filler), self.classes.shape[1]
        scored = np.hstack([self.scored, longer.votes[:, listed:] > 0])
        return dataclasses.replace(
            longer, votes=np.pad(self.votes, ((0, 0), (0, width - listed))), scored=scored
        )

    @classmethod
    def _filled(cls, first: np.ndarray, proposals: csr_array, width: int, filler: np.ndarray) -> Self:
        if not first.shape[1] <= width <= len(filler) == proposals.shape[1]:  # the loop trusts its indices
            raise ValueError(f"A shortlist of {width} cannot be made from {proposals.shape[1]} classes")
        classes = np.pad(first, ((0, 0), (0, width - first.shape[1])))
        votes = np.zeros(classes.shape, np.float32)
        _extend(classes, votes, first.shape[1], unpacked(proposals), filler, len(filler))
        return cls(classes, votes, np.ones(classes.shape, bool), len(filler))


class TermIndex(Part, kind="auto/term_index"):
    """Each term votes for the classes that it is often seen with, and an informative term counts more."""

    votes: csr_array  # terms × classes
    scales: np.ndarray  # of the terms

    @classmethod
    def of(
        cls, counts: csr_array, names: csr_array, sizes: np.ndarray, scales: np.ndarray, width: int
    ) -> Self:
        """`counts` and `names` are classes × terms: how many rows have the term, and if the name has."""
        totals = counts.sum(0) + NAME_ROWS * names.sum(0) + 1

        def votes_of(counts: csr_array) -> csr_array:
            shares = counts.data / totals[counts.indices]
            values = shares**0.75 * np.repeat((sizes + 1) ** -0.15, np.diff(counts.indptr))
            votes = csr_array(
                (np.where(values > LEAST_VOTE, values, 0), counts.indices, counts.indptr),
                counts.shape,
                copy=True,
            )
            votes.eliminate_zeros()
            return csr_array(votes.T)

        return cls(votes=strongest(votes_of(counts) + votes_of(NAME_ROWS * names), width), scales=scales)

    def propose(self, view: csr_array, count: int) -> csr_array:
        """Only a row's heavier terms vote, which is twice as quick and hardly worse."""
        scaled = scaled_unit_rows(view, self.scales)
        heavier = packed(over_rows(_heavier, np.diff(view.indptr), unpacked(scaled), HEAVY), view.shape[1])
        return top_product(heavier, self.votes, count)


@compiled
def _heavier(first: int, last: int, matrix: Csr, least: float) -> Csr:
    """The entries of unit rows whose squares are `least` times the row's mean square, or more."""
    starts, terms, amounts = matrix
    room, lengths, used = np.int64(starts[last] - starts[first]), np.zeros(last - first, np.int32), 0
    columns, values = np.empty(room, np.uint32), np.empty(room, np.float32)
    for row in range(first, last):
        start, size = used, np.float32(starts[row + 1] - starts[row])
        for entry in range(starts[row], starts[row + 1]):
            columns[used], values[used] = terms[entry], amounts[entry]
            used += size * amounts[entry] * amounts[entry] >= least
        lengths[row - first] = used - start
    return lengths, columns[:used], values[:used]


@compiled
def _extend(
    classes: np.ndarray, votes: np.ndarray, listed: int, proposals: Csr, filler: np.ndarray, total: int
) -> None:
    starts, proposed, values = proposals
    last_row = np.full(total, -1)  # in which each class was listed
    for row in range(len(classes)):
        for place in range(listed):
            last_row[classes[row, place]] = row
        place, entry, spare = listed, np.int64(starts[row]), 0
        while place < classes.shape[1]:
            if entry < starts[row + 1]:
                label, vote, entry = np.int64(proposed[entry]), values[entry], entry + 1
            else:
                label, vote, spare = np.int64(filler[spare]), np.float32(0), spare + 1
            if last_row[label] != row:
                classes[row, place], votes[row, place], last_row[label], place = label, vote, row, place + 1
