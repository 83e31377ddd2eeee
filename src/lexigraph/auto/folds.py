"""Which labelled rows are hidden together."""

import numpy as np

from lexigraph.core.runtime import Supervision
from lexigraph.core.scores import first_labels
from lexigraph.training.learner import NO_FOLD

FEWEST_COUNTED = 4  # examples; classes with fewer count as having this many


def deal_folds(leaders: np.ndarray, supervision: Supervision, count: int, seed: int) -> np.ndarray:
    """Each row's fold. Validation is fold 0; training rows fill up to `count` more, evenly by class.

    Rows with one leader stay in one fold, or they would vouch for each other as no new row's can.
    """
    train = supervision.train
    _, firsts, units = np.unique(leaders[train], return_index=True, return_inverse=True)
    classes = first_labels(supervision.labels, train[firsts])
    order = np.lexsort((np.random.default_rng(seed).random(len(firsts)), classes))
    folds = np.full(len(leaders), NO_FOLD)
    of_leader = np.zeros(leaders.max() + 1, int)
    of_leader[leaders[train]] = 1 + np.argsort(order)[units] % count
    for rows in (train, supervision.val):  # the data's own split may have put copies in both
        folds[rows] = of_leader[leaders[rows]]
    return folds


def class_sizes(leaders: np.ndarray, supervision: Supervision) -> np.ndarray:
    """Each class's distinct examples, which every fold is told alike.

    A fold's own counts would betray its hidden rows, whose classes are a row short. Small counts would
    too: a class of one cannot be a hidden row's and still have a row to show.
    """
    labels = supervision.labels.tocoo()
    pairs = np.unique(leaders[labels.row] * labels.shape[1] + labels.col)
    return np.bincount(pairs % labels.shape[1], minlength=labels.shape[1]).clip(FEWEST_COUNTED)
