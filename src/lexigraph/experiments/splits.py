"""Which labelled rows train, validate and test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus, numbered, positions, split_labels
from lexigraph.text.copies import copy_keys, dealt_together

NAMES = ("train", "val", "test")
UNLABELLED = "unlabelled"
RARE = 4  # rows; a group with more trains if it is all of its class, or too large for validation


@dataclass(frozen=True)
class Split:
    names: np.ndarray  # each row's: train, val, test or unlabelled

    def rows(self, *names: str) -> np.ndarray:
        return np.flatnonzero(np.isin(self.names, names))


def split_corpus(corpus: Corpus, shares: Sequence[float], seed: int) -> Split:
    """The dataset's own split, with validation cut from train if it has none; else a seeded one."""
    labelled = np.array([bool(label) for label in corpus.labels or [""] * len(corpus)])
    names = np.where(labelled, corpus.splits or "train", UNLABELLED)
    train = np.flatnonzero(names == "train")
    if corpus.splits is None:
        names[train] = _stratified_split(corpus, train, shares, seed)
    elif "val" not in names:
        names[train] = _stratified_split(corpus, train, [1 - shares[1], shares[1], 0], seed)
    for name in NAMES if corpus.splits is None and shares[2] else NAMES[:2]:
        if name not in names:
            raise UserError(
                f"The {name} split is empty: there are {labelled.sum():,} labelled rows. Label more rows, "
                "or change split.shares, the groups or the dataset's split column."
            )
    if corpus.groups and corpus.splits:
        _check_groups(corpus.groups, names)
    return Split(names)


def _strata(corpus: Corpus) -> np.ndarray:
    """Each row's rarest label, as a number. Whole sets of labels would be so rare that most went to train."""
    labels = [split_labels(cell, corpus.label_separator) for cell in corpus.labels or []]
    counts = Counter(chain.from_iterable(labels))
    rarest = [min(own, key=lambda label: (counts[label], label)) for own in labels]
    return positions(rarest, numbered(sorted(set(rarest))))


def _check_groups(groups: list[str], names: np.ndarray) -> None:
    seen: dict[str, str] = {}
    for group, name in zip(groups, names.tolist(), strict=True):
        if group and name != UNLABELLED and seen.setdefault(group, name) != name:
            raise UserError(
                f"The group {group!r} has rows in both {seen[group]} and {name} in the split column. "
                "Mend the column, or set dataset.split_column=null to split by group."
            )


def _stratified_split(corpus: Corpus, rows: np.ndarray, shares: Sequence[float], seed: int) -> np.ndarray:
    """Split names for `rows`. Classes are spread evenly, and groups and copies stay whole.

    A class with one example is dealt like any row. Always training on it would flatter a long tail.
    """
    if not len(rows):
        return rows
    random = np.random.default_rng(seed)
    part = corpus.take(rows)
    classes = _strata(part)
    first_rows, group_ids, sizes = np.unique(
        dealt_together(copy_keys(part.texts), classes, part.groups), return_inverse=True, return_counts=True
    )
    classes = classes[first_rows]
    turns, offsets = random.random((2, len(rows)))[:, first_rows]

    by_class = np.lexsort((turns, classes))
    members = np.bincount(classes)
    rank = np.empty(len(classes))
    rank[by_class] = np.arange(len(classes)) - np.repeat(np.cumsum(members) - members, members)
    # Each group's quantile in its class. Cutting the sorted quantiles gives exact shares overall.
    quantile = (rank + offsets) / members[classes]
    founds_class = (rank == 0) & ((members[classes] > 1) | (sizes > RARE))
    order = np.argsort(quantile - founds_class - (sizes > max(shares[1] * len(rows), RARE)))
    midpoints = np.empty(len(classes))
    midpoints[order] = (np.cumsum(sizes[order]) - sizes[order] / 2) / len(rows)
    return np.array(NAMES)[np.searchsorted(np.cumsum(shares[:2]), midpoints)][group_ids]
