"""A graph model paired with a small learner on the text alone, for the rows that it serves badly."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from lexigraph.core.runtime import Runtime, Supervision
from lexigraph.core.scores import Scores
from lexigraph.features.base import Features
from lexigraph.parts import Share
from lexigraph.stages import Inputs, Results
from lexigraph.training.arguments import for_fallback
from lexigraph.training.learner import Learner, with_rows


class Paired(Learner):
    main: Learner
    fallback: Learner

    def alone(self, inputs: Inputs) -> Inputs:
        """What the fallback sees."""
        return dataclasses.replace(inputs, graph=None)

    def fit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime) -> None:
        self.main.fit(inputs, supervision, runtime)
        with runtime.timed("fallback"):
            self.fallback.fit(self.alone(inputs), supervision, for_fallback(runtime))

    def refit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime) -> None:
        self.main.refit(inputs, supervision, runtime)
        self.fallback.refit(self.alone(inputs), supervision, for_fallback(runtime))

    def embedding_width(self) -> int | None:
        return self.main.embedding_width()

    def new_embeddings(self, inputs: Inputs) -> Iterator[Tensor]:
        """The main model's for every row, so that all are in one space."""
        return self.main.new_embeddings(inputs)

    def write_outputs(self, folder: Path, results: Results) -> None:
        self.main.write_outputs(folder, results)

    def device_for(self, runtime: Runtime) -> torch.device:
        return self.main.device_for(runtime)

    def why_not_distributed(self) -> str | None:
        why = self.fallback.why_not_distributed()
        return self.main.why_not_distributed() or (
            why and f"{why}, in the fallback that fallback=none leaves out"
        )


class ForUnlinked(Paired, kind="fallback/unlinked"):
    """A graph model has never seen a text alone, so the fallback answers for rows without links."""

    def logits(self, inputs: Inputs, rows: np.ndarray) -> Iterator[Scores]:
        return self._with_fallback(self.main.logits(inputs, rows), inputs, rows)

    def new_logits(self, inputs: Inputs) -> Iterator[Scores]:
        if self.unlinked_rows(inputs).all():
            return self.fallback.new_logits(self.alone(inputs))
        return self._with_fallback(self.main.new_logits(inputs), inputs, np.arange(len(inputs)))

    def unlinked_rows(self, inputs: Inputs) -> np.ndarray:
        return inputs.graph.unlinked[: len(inputs)]

    def unlinked_logits(self, inputs: Inputs, rows: np.ndarray) -> Iterator[Scores]:
        return self.fallback.logits(self.alone(inputs), rows)

    def _with_fallback(self, blocks: Iterator[Scores], inputs: Inputs, rows: np.ndarray) -> Iterator[Scores]:
        unlinked = self.unlinked_rows(inputs)
        for block, scores in with_rows(blocks, rows):
            logits = scores.dense()
            if (alone := unlinked[block]).any():
                logits[alone] = Scores.joined(self.unlinked_logits(inputs, block[alone])).dense()
            yield Scores.of(logits)


class OwnWords(Paired, kind="fallback/own_words"):
    """For new texts, the fallback's logits are mixed into those of a word-document model.

    A training document's word pairs are counted in the graph's PMI edges, and its node has its own weights.
    A new text has neither, so the graph model alone would favour the largest classes. A validation row's
    pairs are counted too, which swells the graph model's margins. So with `own_margins`, the mixture only
    ranks the classes, and they get the fallback's logits in that order, which can be calibrated.
    """

    features: Features
    share: Share
    own_margins: bool = False  # formats 1 to 3 were saved without it

    def alone(self, inputs: Inputs) -> Inputs:
        return Inputs(inputs.documents, self.features.transform(inputs.documents), None)

    def fit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime) -> None:
        self._fit_features(inputs, runtime)
        super().fit(inputs, supervision, runtime)

    def refit(self, inputs: Inputs, supervision: Supervision, runtime: Runtime) -> None:
        self._fit_features(inputs, runtime)
        super().refit(inputs, supervision, runtime)

    def _fit_features(self, inputs: Inputs, runtime: Runtime) -> None:
        self.features = self.features.unfitted()
        self.features.fit_cached(inputs.documents, runtime.cache)

    def logits(self, inputs: Inputs, rows: np.ndarray) -> Iterator[Scores]:
        return self.main.logits(inputs, rows)

    def new_logits(self, inputs: Inputs) -> Iterator[Scores]:
        mixed, own = self._mixed(inputs)
        yield Scores.of(mixed.scatter(1, mixed.argsort(1), own.sort(1).values) if self.own_margins else mixed)

    def explained_logits(self, inputs: Inputs) -> Iterator[Scores]:
        yield Scores.of(self._mixed(inputs)[0])

    def unlinked_rows(self, inputs: Inputs) -> np.ndarray:
        """Every new text, so that the mixture has a calibration of its own."""
        return np.full(len(inputs), inputs.documents.new)

    def _mixed(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """The mixture's logits, and the fallback's."""
        both = self.main.new_logits(inputs), self.fallback.new_logits(self.alone(inputs))
        main, own = (torch.from_numpy(Scores.joined(blocks).dense()) for blocks in both)
        return main.lerp_(own, self.share), own
