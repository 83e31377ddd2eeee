"""A model's answer for some rows: logits or probabilities, of every class or of a few likely ones."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array

REST = -1


@dataclass(frozen=True)
class Scores:
    """Where a row does not list every class, its last column is the value that each of the others has."""

    values: np.ndarray  # rows × columns, float32
    classes: np.ndarray  # each value's class, or REST
    total: int  # classes in all

    @classmethod
    def of(cls, values: np.ndarray | torch.Tensor) -> Self:
        """From rows × classes."""
        array = torch.as_tensor(values).cpu().numpy()
        return cls(array, np.broadcast_to(np.arange(array.shape[1]), array.shape), array.shape[1])

    @classmethod
    def joined(cls, blocks: Iterable[Self]) -> Self:
        first, *others = blocks = list(blocks)
        if not others:
            return first
        values = np.concatenate([block.values for block in blocks])
        if first.complete:
            return cls.of(values)
        return cls(values, np.concatenate([block.classes for block in blocks]), first.total)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        if self.complete:
            return self.of(self.values[rows])
        return type(self)(self.values[rows], self.classes[rows], self.total)

    def with_values(self, values: np.ndarray) -> Self:
        return dataclasses.replace(self, values=values)

    def where(self, rows: np.ndarray, other: Self) -> Self:
        """These scores where `rows` is true, and else the other's, which list as many classes."""
        values = np.where(rows[:, None], self.values, other.values)
        if self.complete:
            return self.of(values)
        return type(self)(values, np.where(rows[:, None], self.classes, other.classes), self.total)

    @property
    def complete(self) -> bool:
        """Whether column j is class j."""
        return not len(self) or self.classes[0, -1] != REST

    @property
    def listed(self) -> int:
        return self.values.shape[1] - (not self.complete)

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many classes each column stands for."""
        return column_sizes(self.listed, self.total)[: self.values.shape[1]]

    def hits(self, labels: csr_array) -> np.ndarray:
        """How many of each row's `labels` (rows × classes) are in each column."""
        return labels.toarray() if self.complete else hits_among(self.classes[:, :-1], labels)

    def mixed_with(self, other: csr_array, share: float) -> Self:
        """`share` of `other` (rows × classes). Its classes oust the least likely listed ones."""
        classes, (rows, wanted) = self.classes, other.tocoo().coords
        if not self.complete:
            found = classes[rows] == wanted[:, None]
            order = np.argsort((self.values + 2 * self.hits(other))[:, :-1], 1)
            missing, classes = np.flatnonzero(~found.any(1)), classes.copy()
            turns = np.arange(len(missing)) - np.searchsorted(rows[missing], rows[missing])
            missing, turns = missing[turns < self.listed], turns[turns < self.listed]
            classes[rows[missing], order[rows[missing], turns]] = wanted[missing]
        theirs = other[np.arange(len(self))[:, None], classes].toarray() * (classes != REST)
        return type(self)(
            ((1 - share) * self.values + share * theirs).astype(np.float32), classes, self.total
        )

    def of_class(self, number: int | np.ndarray) -> np.ndarray:
        found = self.classes == number
        return self.values[np.arange(len(self)), np.where(found.any(1), found.argmax(1), -1)]

    def ranked(self, top: int) -> tuple[np.ndarray, np.ndarray]:
        """Each row's `top` classes, likeliest first, and their values."""
        values, top = self.values[:, : self.listed], min(top, self.total)
        places = values.argmax(1)[:, None]  # several times quicker than `topk`
        if top > 1:
            lifted = torch.from_numpy(values).scatter(1, torch.from_numpy(places), np.inf)  # wins its ties
            places = lifted.topk(min(top, self.listed)).indices.numpy()
        classes, values = (np.take_along_axis(each, places, 1) for each in (self.classes, values))
        if missing := top - places.shape[1]:  # the first of the classes that are not listed
            listed = (classes[:, :, None] == np.arange(top)).any(1)
            classes = np.hstack([classes, np.argsort(listed, 1, kind="stable")[:, :missing]])
            values = np.hstack([values, self.values[:, [-1] * missing]])
        return classes, values

    def sums(self, groups: csr_array) -> np.ndarray:
        """Rows × groups: the sum over each group's classes. `groups` is classes × groups, of 0 and 1."""
        if self.complete:
            return self.values @ groups
        rest = self.values[:, -1:]
        above = self.sparse(self.values - rest)
        return (above @ groups).toarray() + rest * groups.sum(0)

    def sparse(self, values: np.ndarray) -> csr_array:
        """Rows × classes, from `values` that are laid out as its own. The last column's are left out."""
        rows, places = np.nonzero(values[:, : self.listed])
        return csr_array((values[rows, places], (rows, self.classes[rows, places])), (len(self), self.total))

    def dense(self) -> np.ndarray:
        """Rows × classes."""
        if self.complete:
            return self.values
        dense = np.repeat(self.values[:, -1:], self.total, 1)
        np.put_along_axis(dense, self.classes[:, :-1], self.values[:, :-1], 1)
        return dense


def column_sizes(listed: int, total: int) -> np.ndarray:
    return np.array([1] * listed + [total - listed], np.float32)


def hits_among(classes: np.ndarray, labels: csr_array) -> np.ndarray:
    """1 where a row's listed class is one of its labels, and in a last column how many labels are not."""
    rows = np.repeat(np.arange(len(classes)), np.diff(labels.indptr))
    found = classes[rows] == labels.indices[:, None]
    hits = np.zeros((len(classes), classes.shape[1] + 1), np.float32)
    np.add.at(hits, (rows, np.where(found.any(1), found.argmax(1), REST)), 1)
    return hits


def first_labels(labels: csr_array, rows: np.ndarray) -> np.ndarray:
    """A class for each of `rows`, which all have a label."""
    return labels.indices[labels.indptr[rows]]
