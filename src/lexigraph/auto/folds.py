"""Which labelled rows are hidden together."""

import numpy as np

from lexigraph.core.runtime import Supervision
from lexigraph.corpus import Corpus
from lexigraph.text.copies import copy_keys, leaders

NO_FOLD = -1


def deal_folds(corpus: Corpus, supervision: Supervision, count: int, seed: int) -> np.ndarray:
    """Each row's fold. Validation is fold 0; training rows fill up to `count` more, evenly by class.

    Groups and copies stay in one fold, or their rows would vouch for each other as no new row's can.
    """
    train, labels, part = supervision.train, supervision.labels, corpus.take(supervision.train)
    firsts, units = np.unique(leaders(copy_keys(part.texts), part.groups), return_inverse=True)
    classes = labels.indices[labels.indptr[train[firsts]]]
    order = np.lexsort((np.random.default_rng(seed).random(len(firsts)), classes))
    folds = np.full(len(corpus), NO_FOLD)
    folds[supervision.val], folds[train] = 0, 1 + np.argsort(order)[units] % count
    return folds
