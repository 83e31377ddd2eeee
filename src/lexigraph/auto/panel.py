"""A panel: the shortlists and the sources, all fitted to the same labels."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy.sparse import csr_array, vstack
from scipy.special import softmax
from torch import Tensor

from lexigraph.auto.shortlist import Shortlist, TermIndex
from lexigraph.auto.sources import Source
from lexigraph.auto.training_set import Labels, Problem, TrainingSet
from lexigraph.auto.views import ROW, Views, degrees, link_shares
from lexigraph.auto.votes import BELIEFS_PER_ROW
from lexigraph.ops.products import strongest, top_product
from lexigraph.parts import Part

SHARPNESS = 8  # turns an SVM's scores into logits, roughly
FROM_LINKS = 8  # places on a shortlist, beyond its own, for the classes of a row's neighbours


@dataclass(frozen=True)
class Evidence:
    classes: Tensor  # rows × places: the shortlists
    scores: list[Tensor]  # for each source, rows × places
    sizes: Tensor  # for each class, ln(1 + its examples), or 0 if this fold has not heard of it
    degrees: Tensor  # rows × relations, ln(1 + links)
    own_places: int  # the first places, which links have no part in


class Panel(Part, kind="auto/panel"):
    """Sources that read no links see only the shortlists' own places, so links never change them."""

    sources: list[Source]
    sizes: np.ndarray
    width: int | None = None  # None, as in formats 1 and 2, lists every class
    least_share: float = 0  # of a row's best vote, for a class to be scored
    index: TermIndex | None = None
    labels: csr_array | None = None  # of the rows that links lead to

    @classmethod
    def fit(
        cls,
        sources: list[Source],
        width: int,
        least_share: float,
        views: Views,
        labels: Labels,
        problem: Problem,
    ) -> Self:
        """The first source also guesses at the rows without labels, for the others to use."""
        view, names = views[None, ROW], problem.names
        counts = labels.counts(view)
        scales = labels.term_scales(counts)
        in_names = csr_array((np.ones_like(names.data), names.indices, names.indptr), counts.shape)
        panel = cls(
            sources=[source.unfitted() for source in sources],
            sizes=problem.sizes,
            width=min(width, len(labels.sizes)),
            least_share=least_share,
            index=TermIndex.of(counts, in_names, labels.sizes, scales, width // 2),
            labels=labels.matrix if any(source.relation for source in sources) else None,
        )
        del counts
        first, *others = panel.sources
        shortlist = panel.shortlist(views)
        own = TrainingSet(problem, labels, shortlist[:, : panel.width], labels.matrix, {ROW: scales})
        first.fit(views[None, first.view], own)
        own.beliefs = _beliefs(first, views[None, first.view], own)
        linked = dataclasses.replace(own, shortlist=shortlist)
        for source in others:
            source.fit(views[source.relation, source.view], linked if source.relation else own)
        return panel

    def without_links(self) -> Self:
        own = [source for source in self.sources if source.relation is None]
        return dataclasses.replace(self, sources=own, labels=None)

    @property
    def places(self) -> int:
        """The length of a shortlist."""
        return min((self.width or len(self.sizes)) + FROM_LINKS * (self.labels is not None), len(self.sizes))

    def shortlist(self, views: Views) -> Shortlist:
        view, total = views[None, ROW], len(self.sizes)
        if not (self.index and self.width):
            return Shortlist.of_all(view.shape[0], total)
        proposals = self.index.propose(view, self.width)
        shortlist = Shortlist.of(proposals, self.width, self._largest_first, self.least_share)
        if self.labels is None or self.places == self.width:
            return shortlist
        around = top_product(link_shares(views), self.labels, self.places)
        return shortlist.extended(around, self.places, self._largest_first)

    def evidence(self, views: Views) -> Evidence:
        shortlist = self.shortlist(views)
        scores = [source.scores(views[source.relation, source.view], shortlist) for source in self.sources]
        return Evidence(
            torch.from_numpy(shortlist.classes).long(),
            list(map(torch.from_numpy, scores)),
            torch.from_numpy(self.sizes),
            degrees(views).log1p(),
            self.width or len(self.sizes),
        )

    @cached_property
    def _largest_first(self) -> np.ndarray:
        return np.argsort(-self.sizes, kind="stable")


def _beliefs(source: Source, view: csr_array, training: TrainingSet) -> csr_array:
    """The shown labels, and the source's guesses in the other rows, likeliest first."""
    shown, others = np.flatnonzero(training.labels.shown), np.flatnonzero(~training.labels.shown)
    shortlist = training.shortlist[others]
    guesses = softmax(SHARPNESS * source.scores(view[others], shortlist), 1)
    starts = np.arange(len(others) + 1, dtype=np.int32) * guesses.shape[1]
    guessed = csr_array((guesses.ravel(), shortlist.classes.ravel(), starts), (len(others), shortlist.total))
    both = vstack([training.labels.matrix[shown], strongest(guessed, BELIEFS_PER_ROW)], format="csr")
    return both[np.argsort(np.concatenate([shown, others]))]
