"""Extra columns that would flatter the score are found, and left out or blanked, before the fit."""

import dataclasses

import numpy as np
from scipy.sparse import csr_array
from scipy.special import bdtr

from lexigraph.columns.kinds import encoder_for
from lexigraph.columns.leaks import given_away
from lexigraph.corpus import Corpus
from lexigraph.datasets.table_columns import Columns

MOST_LABELLED, MOST_UNLABELLED = 30_000, 5_000  # rows that are looked at
FEWEST_UNLABELLED = 5
RARER, ABSENT = 0.8, 0.05  # how often unlabelled rows have a column, against how often labelled ones do
CHANCE = 0.001


def screened(
    corpus: Corpus, labelled: np.ndarray, unlabelled: np.ndarray, columns: Columns, seed: int
) -> tuple[Corpus, list[str]]:
    """The corpus to train and score on, and notes for the user. Only the labels of `labelled` are read."""
    if not corpus.columns:
        return corpus, []
    random = np.random.default_rng(seed)
    known = corpus.take(random.permutation(labelled)[:MOST_LABELLED])
    unknown = corpus.take(random.permutation(unlabelled)[:MOST_UNLABELLED])
    kept, notes = {}, []
    for name, cells in corpus.columns.items():
        both = known.columns[name] + unknown.columns[name]
        block = encoder_for(name, cells, columns.extra_kinds.get(name)).fit(both)
        usual, rate = _rates(block, len(known))
        leak = block.nnz and given_away(known, name, block[: len(known)])
        rarer = len(unknown) >= FEWEST_UNLABELLED and rate < RARER * usual
        rarer = rarer and bdtr(round(rate * len(unknown)), len(unknown), usual) < CHANCE
        absent = rate <= ABSENT * usual

        gives = f"it alone gives away {leak}"
        lacks = f"{usual:.0%} of the labelled rows have a known value there, and {rate:.0%} of the unlabelled"
        causes = "; ".join([gives] * bool(leak) + [lacks] * bool(rarer))
        if causes and columns.trusts(name):
            notes.append(f"Kept the trusted column {name!r}, which may flatter the score: {causes}.")
        elif causes and absent:
            causes += "" if rarer else ", and no unlabelled row shows that new rows will have it"
            notes.append(
                f"Left out the column {name!r}: {causes}. To keep it, add it to dataset.trusted_columns."
            )
            continue
        else:
            if leak:
                notes.append(f"The score rests on the column {name!r}: {gives}. Unlabelled rows have it too.")
            if rarer:
                notes.append(f"Blanked the column {name!r} in labelled rows until the rates match: {lacks}.")
                blank = random.random(len(cells)) > rate / usual
                blank[unlabelled] = False
                cells = np.where(blank, "", np.array(cells, object)).tolist()
        kept[name] = cells
    return dataclasses.replace(corpus, columns=kept), notes


def _rates(block: csr_array, labelled: int) -> tuple[float, float]:
    """The shares of the first `labelled` rows, and of the rest, that share a feature with a labelled row.

    So a column of "TBD" counts as an empty one.
    """
    holders = np.bincount(block[:labelled].indices, minlength=block.shape[1])
    own, others = block[:labelled] @ (holders > 1) > 0, block[labelled:] @ (holders > 0) > 0
    return float(own.mean()), float(others.sum() / max(len(others), 1))
