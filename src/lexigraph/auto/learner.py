"""The learner behind model=auto.

A panel of sources is fitted once for each fold, without that fold's labels, and scores the fold. Blenders
learn from those scores: one from the text's sources, and one from all. A last panel, fitted to every label,
serves the rows that have none.
"""

import logging
from collections.abc import Iterator
from dataclasses import field
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array

from lexigraph.auto.blender import Blender, Candidates
from lexigraph.auto.folds import class_sizes, deal_folds
from lexigraph.auto.panel import Panel
from lexigraph.auto.roster import Roster, Specs
from lexigraph.auto.training_set import Labels, Problem
from lexigraph.auto.trust import Trial, looks_random
from lexigraph.auto.views import Views, degrees, relations_of, rows_of, views_of
from lexigraph.core.console import log, progress
from lexigraph.core.errors import UserError
from lexigraph.core.runtime import Runtime, Supervision
from lexigraph.core.scores import Scores, first_labels, hits_among
from lexigraph.corpus import path_levels
from lexigraph.features.ngrams import Ngrams
from lexigraph.ops.blocks import in_blocks
from lexigraph.ops.compiled import threaded
from lexigraph.parts import Count, fitted
from lexigraph.stages import Inputs
from lexigraph.text.copies import dealt_together
from lexigraph.text.unicode import UnicodeWords
from lexigraph.training.learner import NO_FOLD, Learner

LARGE = 50_000  # training rows, beyond which two folds have to do
LEAST_SHARE = 0.08  # of a row's best vote; with that many rows, a class with less is not scored
FEW_PAIRS = 200_000  # of rows and listed classes; a small table gets longer shortlists, up to this
BLENDED_PAIRS = 160_000  # for each fold; a blender has only some hundred weights
PAIRS_PER_BLOCK = 2**20  # of rows and listed classes
OVERLAP_ENTRIES = 10**8  # of n-grams; up to here two panels are fitted at once, to overlap their serial steps


class Auto(Learner, kind="auto/learner"):
    ngrams: Ngrams
    folds: Count | None
    candidates: Count
    shortlist: Count = 24
    sources: Specs = field(default_factory=dict)
    column_sources: Specs = field(default_factory=dict)
    link_sources: Specs = field(default_factory=dict)

    panel: Panel = fitted()
    text_blender: Blender = fitted()
    link_blender: Blender | None = fitted()  # None unless the links help
    relations: list[str] = fitted()
    stored_words: csr_array | None = fitted()  # of the rows that new rows can link to

    def __post_init__(self) -> None:
        if self.sources:  # a saved model lists none
            self._roster()

    def stored_settings(self) -> dict[str, Any]:
        """Without the lists, which could ask for a plug-in that the panel's own sources do not need."""
        return super().stored_settings() | {"sources": {}, "column_sources": {}, "link_sources": {}}

    def _roster(self) -> Roster:
        return Roster.of(self.sources, self.column_sources, self.link_sources)

    def fit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime) -> None:
        links = relations_of(inputs.graph) if any(self.link_sources.values()) else {}
        self.relations = [name for name in links if not looks_random(links[name], supervision.labels)]
        large = len(supervision.train) > LARGE
        leaders = _leaders(inputs, supervision)
        folds = deal_folds(leaders, supervision, self.folds or (2 if large else 4), runtime.seed)
        self._sizes = class_sizes(leaders, supervision)
        self._fit_panels(inputs, supervision, runtime, folds, self._sizes, LEAST_SHARE if large else 0)
        self._choose(self._fit_blenders(supervision, runtime.seed))

    def refit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime) -> None:
        names = [source.name for source in self.panel.sources]
        sizes, folds = class_sizes(_leaders(inputs, supervision), supervision), np.full(len(inputs), NO_FOLD)
        sizes = sizes * (self._sizes.mean() / sizes.mean())  # as the blenders know them
        self._fit_panels(inputs, supervision, runtime, folds, sizes, self.panel.least_share)
        if names != [source.name for source in self.panel.sources]:  # the blenders know the first fit's
            raise UserError("With the test rows, the refit is past a cap. Raise features.max_rows.")

    def fold_numbers(self) -> np.ndarray:
        return self._folds

    def logits(self, inputs: Inputs, rows: np.ndarray) -> Iterator[Scores]:
        """A row that had a label in the first fit is scored by the panel and the member that never saw it."""
        return self._by_fold(inputs, rows, self.link_blender)

    def unlinked_logits(self, inputs: Inputs, rows: np.ndarray) -> Iterator[Scores] | None:
        return self._by_fold(inputs, rows, None) if self.link_blender else None

    def new_logits(self, inputs: Inputs) -> Iterator[Scores]:
        ngrams = self.ngrams.transform(inputs.documents)
        views = views_of(inputs, self.ngrams, ngrams, self.relations, self.stored_words)
        for block in self._blocks(np.arange(len(inputs))):
            whole = len(block) == len(inputs)
            yield self._blend(self.panel, views if whole else rows_of(views, block), self.link_blender, None)

    def unlinked_rows(self, inputs: Inputs) -> np.ndarray:
        if not self.relations:
            return super().unlinked_rows(inputs)
        links = relations_of(inputs.graph)
        return ~np.any([np.diff(links[relation].indptr) for relation in self.relations], 0)

    def _fit_panels(
        self,
        inputs: Inputs,
        supervision: Supervision,
        runtime: Runtime,
        folds: np.ndarray,
        sizes: np.ndarray,
        least_share: float,
    ) -> None:
        """One without each fold's labels, and one with every label."""
        self.ngrams = self.ngrams.unfitted()
        ngrams = self.ngrams.fit_cached(inputs.documents, runtime.cache)
        separator = inputs.documents.corpus.path_separator
        leaves = [path_levels(name, separator)[-1] for name in supervision.task.classes]
        names = self.ngrams.of_tokens(UnicodeWords(keep_symbols=True, fold_spellings=True).transform(leaves))
        views, labels = views_of(inputs, self.ngrams, ngrams, self.relations), Labels(supervision.labels)
        sources, width = self._roster().sources(views), self._widths(supervision)[0]
        problem = Problem(labels.shown, np.log1p(sizes, dtype=np.float32), names, runtime.seed)
        numbers = [NO_FOLD, *range(folds.max() + 1)]

        def fit(fold: int) -> Panel:
            shown = labels if fold == NO_FOLD else labels.hiding(folds == fold)
            # A new row of a class without examples cannot be got right, so neither may a hidden one.
            known = problem.without((shown.sizes == 0) & (labels.sizes > 0))
            panel = Panel.fit(sources, width, least_share, views, shown, known)
            bar.update()
            return panel

        with progress(None, "Cross-validating", total=len(numbers), unit=" fits") as bar:
            at_once = 2 if ngrams.nnz <= OVERLAP_ENTRIES else 1
            panels = dict(zip(numbers, threaded(fit, numbers, at_once), strict=True))
        self.panel = panels[NO_FOLD]
        self.stored_words = self.ngrams.leading(ngrams, 1) if self.relations else None
        # These four serve `logits`, and are not saved.
        self._inputs, self._views, self._folds, self._panels = inputs, views, folds, panels

    def _widths(self, supervision: Supervision) -> tuple[int, int]:
        """The lengths of a shortlist and of a list of candidates. Both grow with the labels a row has."""
        counts = np.diff(supervision.labels.indptr)
        counts = counts[counts > 0]
        candidates = max(self.candidates, 2 * int(np.quantile(counts, 0.999)))
        affordable = FEW_PAIRS // supervision.labels.shape[0]
        return max(round(self.shortlist * counts.mean() ** 0.5), candidates, affordable), candidates

    def _fit_blenders(self, supervision: Supervision, seed: int) -> list[Trial]:
        """The text's blender and, with relations, one for every source."""
        sources, count = self.panel.sources, min(self._widths(supervision)[1], self.panel.width or 0)
        own = [source for source in sources if source.relation is None]
        blenders = [Blender.of(group, count) for group in ([own, sources] if self.relations else [own])]
        described: dict[Blender, list[Candidates]] = {blender: [] for blender in blenders}
        random, rows = np.random.default_rng(seed), []
        for fold in range(self._folds.max() + 1):
            hidden = random.permutation(np.flatnonzero(self._folds == fold))
            for block in self._blocks(np.sort(hidden[: BLENDED_PAIRS // max(count, 16)])):
                evidence = self._panels[fold].evidence(rows_of(self._views, block))
                rows += block.tolist()
                for blender in blenders:
                    described[blender].append(blender.describe(evidence))
        labels, folds = supervision.labels[rows], torch.from_numpy(self._folds[rows])
        linked = degrees(self._views)[rows].any(1)

        def fit(blender: Blender) -> Trial:
            candidates = Candidates.joined(described.pop(blender))
            hits = torch.from_numpy(hits_among(candidates.classes.numpy(), labels))
            blender.fit(candidates, hits, folds, supervision.task, seed)
            return Trial(blender, candidates.descriptions, hits, folds, linked, supervision.task)

        return list(map(fit, blenders))

    def _choose(self, trials: list[Trial]) -> None:
        """Drops the relations unless they help, and prints the outcome."""
        text, chosen = trials[0], trials[-1]
        self.text_blender, self.link_blender = text.blender, chosen.blender
        if chosen is text or not chosen.beats(text):
            chosen, self.link_blender, self.relations, self.stored_words = text, None, [], None
            self._views = {key: view for key, view in self._views.items() if key[0] is None}
            self._panels = {fold: panel.without_links() for fold, panel in self._panels.items()}
            self.panel = self._panels[NO_FOLD]
        if log.isEnabledFor(logging.INFO):
            log.info("%s", chosen.summary(self.panel.sources, [*relations_of(self._inputs.graph)]))

    def _blocks(self, rows: np.ndarray) -> list[np.ndarray]:
        return in_blocks(rows, max(PAIRS_PER_BLOCK // self.panel.places, 1))

    def _by_fold(self, inputs: Inputs, rows: np.ndarray, link_blender: Blender | None) -> Iterator[Scores]:
        views = self._views
        if inputs is not self._inputs:  # they have been noised
            views = views_of(inputs, self.ngrams, self.ngrams.transform(inputs.documents), self.relations)
        for block in in_blocks(rows, len(self._panels) * max(PAIRS_PER_BLOCK // self.panel.places, 1)):
            folds, scores = self._folds[block], []
            for fold in np.unique(folds).tolist():
                panel, member = self._panels[fold], None if fold == NO_FOLD else fold
                for part in self._blocks(block[folds == fold]):
                    scores.append(self._blend(panel, rows_of(views, part), link_blender, member))
            yield Scores.joined(scores)[np.argsort(np.argsort(folds, kind="stable"))]

    def _blend(self, panel: Panel, views: Views, link_blender: Blender | None, member: int | None) -> Scores:
        evidence = panel.evidence(views)
        linked = evidence.degrees.any(1).numpy()
        if link_blender is None or not linked.any():
            return self.text_blender.scores(evidence, member)
        scores = link_blender.scores(evidence, member)
        return scores if linked.all() else scores.where(linked, self.text_blender.scores(evidence, member))


def _leaders(inputs: Inputs, supervision: Supervision) -> np.ndarray:
    """For each labelled row, a number that its copies and its group share."""
    rows, leaders = np.concatenate([supervision.train, supervision.val]), np.zeros(len(inputs), int)
    groups, classes = inputs.documents.corpus.groups, first_labels(supervision.labels, rows)
    groups = groups and [groups[row] for row in rows.tolist()]
    leaders[rows] = dealt_together(inputs.documents.keys[rows], classes, groups)
    return leaders
