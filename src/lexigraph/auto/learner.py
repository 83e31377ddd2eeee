"""The learner behind model=auto.

A panel of sources is fitted once for each fold, without that fold's labels, and scores the fold. Blenders
learn from those scores: one from the text's sources, and one from all. A last panel, fitted to every label,
serves the rows that have none.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from lexigraph.auto.blender import Blender, Candidates
from lexigraph.auto.folds import NO_FOLD, deal_folds
from lexigraph.auto.panel import Panel, sources_for
from lexigraph.auto.sources import TrainingSet
from lexigraph.auto.suspects import SUSPECTS, suspects
from lexigraph.auto.trust import Trial, looks_random
from lexigraph.auto.views import Views, degrees, relations_of, rows_of, views_of
from lexigraph.core.console import log, progress
from lexigraph.core.runtime import Runtime, Supervision
from lexigraph.corpus import path_levels
from lexigraph.features.ngrams import Ngrams
from lexigraph.ops.blocks import in_blocks
from lexigraph.parts import Count, fitted
from lexigraph.stages import Inputs, Results
from lexigraph.tables.writing import write_table
from lexigraph.text.unicode import UnicodeWords
from lexigraph.training.learner import Learner

LARGE = 50_000_000  # training rows × classes, beyond which two folds have to do
BLENDED_PER_FOLD = 10_000  # rows; a blender has only some hundred weights


class Auto(Learner, kind="auto/learner"):
    ngrams: Ngrams
    folds: Count
    candidates: Count

    panel: Panel = fitted()
    text_blender: Blender = fitted()
    link_blender: Blender | None = fitted()  # None unless the links help
    relations: list[str] = fitted()
    stored_words: csr_array | None = fitted()  # of the rows that new rows can link to

    def fit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime) -> None:
        self._fit(inputs, supervision, runtime, choosing=True)

    def refit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime) -> None:
        self._fit(inputs, supervision, runtime, choosing=False)

    def write_outputs(self, folder: Path, results: Results) -> None:
        write_table(folder / SUSPECTS, suspects(results))

    def _fit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime, choosing: bool) -> None:
        task = supervision.task
        labels = csr_array(task.indicators(torch.from_numpy(supervision.targets)).numpy(), dtype=np.float32)
        if choosing:
            self.relations = [
                name for name, links in relations_of(inputs.graph).items() if not looks_random(links, labels)
            ]
        self.ngrams = self.ngrams.unfitted()
        ngrams = self.ngrams.fit_cached(inputs.documents, runtime.cache)
        names = [path_levels(name, inputs.documents.corpus.path_separator)[-1] for name in task.classes]
        leaves = UnicodeWords(keep_symbols=True, fold_spellings=True).transform(names)
        training = TrainingSet(labels, self.ngrams.of_tokens(leaves), runtime.seed, beliefs=labels)
        # These four serve `logits`, and are not saved.
        self._inputs, self._views = inputs, views_of(inputs, self.ngrams, ngrams, self.relations)
        self._folds = np.full(len(inputs), NO_FOLD)
        self._panels: dict[int, Panel] = {}
        if choosing:
            count = 2 if len(supervision.train) * len(task.classes) > LARGE else self.folds
            self._folds = deal_folds(inputs.documents.corpus, supervision, labels, count, runtime.seed)
            self._choose(self._cross_validate(training, supervision))
        self.panel = self._panels[NO_FOLD] = Panel.fit(self._views, training)
        self.stored_words = self.ngrams.leading(ngrams, 1) if self.relations else None

    def logits(self, inputs: Inputs, rows: np.ndarray) -> Iterator[Tensor]:
        """A row that had a label in the first fit is scored by the panel and the member that never saw it."""
        return self._by_fold(inputs, rows, self.link_blender)

    def unlinked_logits(self, inputs: Inputs, rows: np.ndarray) -> Iterator[Tensor] | None:
        return self._by_fold(inputs, rows, None) if self.link_blender else None

    def new_logits(self, inputs: Inputs) -> Iterator[Tensor]:
        ngrams = self.ngrams.transform(inputs.documents)
        views = views_of(inputs, self.ngrams, ngrams, self.relations, self.stored_words)
        for block in in_blocks(np.arange(len(inputs))):
            yield self._blend(self.panel, rows_of(views, block), self.link_blender, None)

    def unlinked_rows(self, inputs: Inputs) -> np.ndarray:
        if not self.relations:
            return super().unlinked_rows(inputs)
        links = relations_of(inputs.graph)
        return ~np.any([np.diff(links[relation].indptr) for relation in self.relations], 0)

    def _cross_validate(self, training: TrainingSet, supervision: Supervision) -> list[Trial]:
        """Fits the folds' panels, and then the text's blender and, with relations, one for every source."""
        sources = sources_for(self._views)
        own = [source for source in sources if source.relation is None]
        candidates = max(self.candidates, 2 * int(training.labels.sum(1).max()))
        blenders = [Blender.of(group, candidates) for group in ([own, sources] if self.relations else [own])]
        pairs: dict[Blender, list[Candidates]] = {blender: [] for blender in blenders}
        random, rows = np.random.default_rng(training.seed), []
        for fold in progress(range(self._folds.max() + 1), "Cross-validating", unit=" folds"):
            hidden = self._folds == fold
            panel = self._panels[fold] = Panel.fit(self._views, training.hiding(hidden))
            for block in in_blocks(random.permutation(np.flatnonzero(hidden))[:BLENDED_PER_FOLD]):
                evidence = panel.evidence(rows_of(self._views, block))
                rows += block.tolist()
                for blender in blenders:
                    pairs[blender].append(blender.pairs(evidence))
        targets, folds = torch.from_numpy(supervision.targets[rows]), torch.from_numpy(self._folds[rows])
        linked, trials = degrees(self._views)[rows].any(1), []
        for blender in blenders:
            joined = Candidates.joined(pairs.pop(blender))
            blender.fit(joined, targets, folds, supervision.task, training.seed)
            trials.append(Trial(blender, joined, targets, folds, linked, supervision.task))
        return trials

    def _choose(self, trials: list[Trial]) -> None:
        """Drops the relations unless they help, and prints the outcome."""
        text, everything = trials[0], trials[-1]
        self.text_blender, self.link_blender = text.blender, everything.blender
        if not everything.beats(text):
            self.link_blender, self.relations = None, []
            self._views = {key: view for key, view in self._views.items() if key[0] is None}
            for panel in self._panels.values():
                panel.sources = [source for source in panel.sources if source.relation is None]
        chosen = everything if self.relations else text
        log.info("%s", chosen.summary(sources_for(self._views), [*relations_of(self._inputs.graph)]))

    def _by_fold(self, inputs: Inputs, rows: np.ndarray, link_blender: Blender | None) -> Iterator[Tensor]:
        views = self._views
        if inputs is not self._inputs:  # they have been noised
            views = views_of(inputs, self.ngrams, self.ngrams.transform(inputs.documents), self.relations)
        for block in in_blocks(rows):
            logits = torch.empty(len(block), len(self.panel.sizes))
            for fold in np.unique(self._folds[block]).tolist():
                within, member = self._folds[block] == fold, None if fold == NO_FOLD else fold
                logits[within] = self._blend(
                    self._panels[fold], rows_of(views, block[within]), link_blender, member
                )
            yield logits

    def _blend(self, panel: Panel, views: Views, link_blender: Blender | None, member: int | None) -> Tensor:
        evidence = panel.evidence(views)

        def by(blender: Blender) -> Tensor:
            return blender.logits(blender.pairs(evidence), len(panel.sizes), member)

        if link_blender is None or not evidence.degrees.any():
            return by(self.text_blender)
        return torch.where(evidence.degrees.any(1, keepdim=True), by(link_blender), by(self.text_blender))
