"""Which labelled rows are hidden together."""

import numpy as np

from lexigraph.core.runtime import Supervision
from lexigraph.corpus import Corpus

NO_FOLD = -1


def deal_folds(corpus: Corpus, supervision: Supervision, count: int, seed: int) -> np.ndarray:
    """Each row's fold. Validation is fold 0; training rows fill up to `count` more, evenly by class.

    A group stays in one fold, or its rows would vouch for each other as no new row's can.
    """
    train, labels = supervision.train, supervision.labels
    units = np.arange(len(train))
    if corpus.groups:
        leaders: dict[str | int, int] = {}
        units = np.array(
            [leaders.setdefault(corpus.groups[row] or place, place) for place, row in enumerate(train)]
        )
    firsts, units = np.unique(units, return_inverse=True)
    classes = labels.indices[labels.indptr[train[firsts]]]
    order = np.lexsort((np.random.default_rng(seed).random(len(firsts)), classes))
    folds = np.full(len(corpus), NO_FOLD)
    folds[supervision.val], folds[train] = 0, 1 + np.argsort(order)[units] % count
    return folds
