"""A panel: the sources, all fitted to the same labels."""

import dataclasses
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array, vstack
from scipy.special import softmax
from torch import Tensor

from lexigraph.auto.kernel import Kernel
from lexigraph.auto.sources import NaiveBayes, Names, SelfTaughtSvm, Source, Svm, TrainingSet, WeightedSvm
from lexigraph.auto.views import Views, degrees
from lexigraph.auto.votes import Spread, Votes, likeliest
from lexigraph.ops.blocks import in_blocks
from lexigraph.parts import Part

SHARPNESS = 8  # turns an SVM's scores into logits, roughly


def sources_for(views: Views) -> list[Source]:
    """The text's own sources, the best of them first, and then each relation's."""
    sources: list[Source] = []
    for relation in dict.fromkeys(relation for relation, _ in views):
        sources += _text_sources() if relation is None else _link_sources(relation)
    return [source for source in sources if (source.relation, source.view) in views]


def _text_sources() -> list[Source]:
    return [
        WeightedSvm(name="n-grams", view="ngrams", prior=4.0),
        Svm(name="words", view="pairs", prior=2.0),
        SelfTaughtSvm(name="self-taught words", view="pairs"),
        NaiveBayes(name="naive Bayes", view="ngrams"),
        Names(name="class names", view="ngrams", prior=2.0),
        Kernel(name="features", view="dense", prior=3.0),
    ]


def _link_sources(relation: str) -> list[Source]:
    return [
        WeightedSvm(name="words in context", view="context", relation=relation, prior=2.0),
        Votes(name="labels", view="shares", relation=relation, prior=1.0),
        Votes(name="labels of like texts", view="likeness", relation=relation),
        Spread(name="labels further away", view="shares", relation=relation, prior=1.0),
    ]


@dataclass(frozen=True)
class Evidence:
    scores: list[Tensor]  # for each source, rows × classes
    sizes: Tensor  # for each class, ln(1 + its shown rows)
    degrees: Tensor  # rows × relations, ln(1 + links)


class Panel(Part, kind="auto/panel"):
    sources: list[Source]
    sizes: np.ndarray

    @classmethod
    def fit(cls, views: Views, training: TrainingSet) -> Self:
        best, *rest = sources_for(views)
        best.fit(views[None, best.view], training)
        training = dataclasses.replace(training, beliefs=_beliefs(best, views[None, best.view], training))
        for source in rest:
            source.fit(views[source.relation, source.view], training)
        return cls(sources=[best, *rest], sizes=np.log1p(training.labels.sum(0)))

    def evidence(self, views: Views) -> Evidence:
        scores = [
            torch.from_numpy(source.scores(views[source.relation, source.view])) for source in self.sources
        ]
        return Evidence(scores, torch.from_numpy(self.sizes), degrees(views).log1p())


def _beliefs(source: Source, view: csr_array, training: TrainingSet) -> csr_array:
    """The shown labels, and the source's guesses in the other rows."""
    guesses = [
        likeliest(softmax(SHARPNESS * source.scores(view[rows]), 1)) for rows in in_blocks(training.others)
    ]
    both = vstack([training.labels[training.rows], *guesses], format="csr")
    return both[np.argsort(np.concatenate([training.rows, training.others]))]
