"""How accuracy grows with labels: a learning curve, and what twice the labels would likely add.

Fitting the run's own model again and again would take too long, so the curve is that of one linear SVM.
Its log-odds are then moved to end at the run's own estimate, and carried on for one more doubling.
"""

import dataclasses
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from lexigraph.auto.learner import LEAST_SHARE
from lexigraph.auto.panel import Panel
from lexigraph.auto.sources import Names, Source, WeightedSvm
from lexigraph.auto.training_set import Labels, Problem
from lexigraph.auto.views import ROW, Views
from lexigraph.core.metrics import label_matrix
from lexigraph.corpus import Corpus, classes_of, numbered, path_levels
from lexigraph.labelling.wording import WORDS, labelled_rows, ngrams_of
from lexigraph.text.copies import copy_keys, leaders

SHARES = (1 / 8, 1 / 4, 1 / 2, 1)  # of the labels
FEWEST_TEXTS = 50  # distinct and labelled
FOLDS = 5
SCORED = 4000  # held-out answers for each point, roughly
MOST_FITS = 10  # for each point
SLOWING = 0.8  # what a doubling adds to the log-odds, against the mean of the two before it
SHORTLIST = 16
SOURCES: list[Source] = [
    WeightedSvm(name="ngrams", view=ROW, prior=2),
    Names(name="class names", view=ROW, prior=1),
]


@dataclass(frozen=True)
class Growth:
    labels: list[int]  # rising to all that there are
    accuracies: list[float]  # with that many labels
    doubling_gain: float  # the accuracy that as many labels again, of random rows, would likely add
    method: str = "Measured with a linear SVM on the text alone, and moved to end at this run's estimate."


def growth(corpus: Corpus, accuracy: float, seed: int) -> Growth | None:
    """The curve ends at `accuracy`, the run's own estimate. None if there are too few labels to tell."""
    rows = np.flatnonzero(labelled_rows(corpus))
    labelled = dataclasses.replace(corpus, links={}, interactions=None, columns={}).take(rows)
    keys = copy_keys(labelled.texts)
    distinct, units = np.unique(leaders(keys, labelled.groups), return_inverse=True)
    if min(len(distinct), len(np.unique(keys))) < FEWEST_TEXTS:
        return None
    log_odds = logit(_measured(labelled, units, seed))
    log_odds += logit(accuracy) - log_odds[-1]
    step = SLOWING * max(log_odds[-1] - log_odds[-3], 0) / 2 if 0 < accuracy < 1 else 0
    return Growth(
        [round(share * len(rows)) for share in SHARES],
        expit(log_odds).tolist(),
        float(expit(log_odds[-1] + step) - expit(log_odds[-1])),
    )


def _measured(corpus: Corpus, units: np.ndarray, seed: int) -> np.ndarray:
    """For each share, how often the SVM's best class is right on held-out rows. A unit is never split."""
    classes = classes_of(corpus.labels or [], corpus.label_separator)
    labels = label_matrix(corpus.labels or [], corpus.label_separator, numbered(classes))
    stage, ngrams = ngrams_of(corpus.texts)
    leaves = [path_levels(name, corpus.path_separator)[-1] for name in classes]
    names, random, hits = stage.of_tokens(WORDS.transform(leaves)), np.random.default_rng(seed), []
    for fit in range(min(-(-SCORED * FOLDS // len(corpus)), MOST_FITS)):
        if fit % FOLDS == 0:
            places = random.permutation(units.max() + 1)[units] / (units.max() + 1)
        turned = (places + fit / FOLDS) % 1 * FOLDS / (FOLDS - 1)  # the held-out rows are those from 1 on
        held_out = random.permutation(np.flatnonzero(turned >= 1))[: 2 * SCORED]
        guesses = [
            _guesses(ngrams[turned < share], labels[turned < share], names, ngrams[held_out], seed)
            for share in SHARES
        ]
        hits.append([labels[held_out, guess] for guess in guesses])
    right = np.hstack(hits).astype(float)
    return (right.sum(1) + 1) / (right.shape[1] + 2)  # never 0 or 1, which have no log-odds


def _guesses(ngrams: csr_array, labels: csr_array, names: csr_array, new: csr_array, seed: int) -> np.ndarray:
    shown = Labels(labels)
    problem = Problem(shown.shown, np.log1p(shown.sizes), names, seed).without(shown.sizes == 0)

    def views(matrix: csr_array) -> Views:
        return {(None, ROW): matrix, (None, "ngrams"): matrix}

    evidence = Panel.fit(SOURCES, SHORTLIST, LEAST_SHARE, views(ngrams), shown, problem).evidence(views(new))
    scores = sum(source.prior * each.numpy() for source, each in zip(SOURCES, evidence.scores, strict=True))
    return evidence.classes.numpy()[np.arange(new.shape[0]), np.argmax(scores, 1)]
