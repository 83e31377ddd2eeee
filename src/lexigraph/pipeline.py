"""The Pipeline: stages and a learner, free of Hydra, MLflow and the working directory."""

import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch

from lexigraph.corpus import Corpus
from lexigraph.datasets.table_columns import Columns
from lexigraph.features.base import Features
from lexigraph.graphs.base import Graph
from lexigraph.learner import Learner
from lexigraph.noise.base import Noise
from lexigraph.parts import Part, fitted
from lexigraph.runtime import Runtime, Supervision
from lexigraph.stages import Documents, Inputs
from lexigraph.storage import saved_model
from lexigraph.task import Task, task_for
from lexigraph.text.base import Tokenizer

NEW_ROWS_PER_BLOCK = 4096


class Pipeline(Part, kind="pipeline/standard"):
    text: Tokenizer
    features: Features | None
    graph: Graph | None
    learner: Learner
    fallback: Learner | None  # answers for new rows that no link reaches, from their features alone
    columns: Columns = dataclasses.field(
        default_factory=Columns
    )  # where `predict` finds the text and ids in a table

    task: Task = fitted()

    def fit(
        self, corpus: Corpus, train: np.ndarray, val: np.ndarray, runtime: Runtime, noise: Noise | None = None
    ) -> Inputs:
        """Learns from the labels of `train` and `val` rows, and no others. Returns the inputs it made."""
        labels = [""] * len(corpus)
        for row in np.concatenate([train, val]).tolist():
            labels[row] = (corpus.labels or [])[row]
        task = task_for(labels, corpus.label_separator)
        if not len(val):
            task.restore(self.task.state())  # a refit has nothing to tune its decisions on
        self.task = task
        inputs = self._fit_stages(corpus.without_labels(), runtime, noise)
        supervision = Supervision(task, task.encode(labels), train, val)
        with runtime.timed("train"):
            self.learner.fit(inputs, supervision, runtime)
        if self.fallback:
            with runtime.timed("fallback"):
                unreported = dataclasses.replace(runtime, on_epoch=lambda epoch: None)
                self.fallback.fit(dataclasses.replace(inputs, graph=None), supervision, unreported)
        if len(val):
            task.tune(self.probabilities(inputs, val), supervision.targets[val])
        return inputs

    def _fit_stages(self, corpus: Corpus, runtime: Runtime, noise: Noise | None) -> Inputs:
        self.text = self.text.unfitted()
        self.features = self.features and self.features.unfitted()
        self.graph = self.graph and self.graph.unfitted()
        corpus = noise.on_corpus(corpus) if noise else corpus
        with runtime.timed("text"):
            tokens = runtime.cache.fit(self.text, corpus.texts, lambda: self.text.fit(corpus.texts))
        documents = Documents(corpus, tokens, len(self.task.classes))
        with runtime.timed("graph"):  # first, because a dataset that cannot give one should fail early
            graph = self.graph and self.graph.fit_cached(documents, runtime.cache)
        with runtime.timed("features"):
            features = self.features and self.features.fit_cached(documents, runtime.cache)
        return Inputs(documents, noise.on_features(features, corpus.ids) if noise else features, graph)

    def noised(self, clean: Inputs, noise: Noise) -> Inputs:
        """The inputs of `fit` with every row noised. Nothing is fitted again."""
        corpus = noise.on_corpus(clean.documents.corpus)
        if corpus is clean.documents.corpus:
            return dataclasses.replace(clean, features=noise.on_features(clean.features, corpus.ids))
        documents = self._documents(corpus)
        features = self.features and self.features.transform(documents)
        return Inputs(documents, features, self.graph and self.graph.rewire(documents, clean.graph))

    def probabilities(self, inputs: Inputs, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Blocks of rows × classes, for rows of the corpus that was fitted."""
        yield from self._activated(self.learner.logits(inputs, rows))

    def new_probabilities(self, corpus: Corpus, noise: Noise | None = None) -> Iterator[np.ndarray]:
        """Blocks of rows × classes, for new rows. Their links and interactions may point at fitted rows."""
        corpus = noise.on_corpus(corpus) if noise else corpus
        for start in range(0, len(corpus), NEW_ROWS_PER_BLOCK):
            block = corpus.take(np.arange(start, min(start + NEW_ROWS_PER_BLOCK, len(corpus))))
            documents = self._documents(block.without_labels())
            features = self.features and self.features.transform(documents)
            features = noise.on_features(features, block.ids) if noise else features
            yield self._answer(Inputs(documents, features, self.graph and self.graph.attach(documents)))

    def _documents(self, corpus: Corpus) -> Documents:
        return Documents(corpus, self.text.transform(corpus.texts), len(self.task.classes))

    def _answer(self, inputs: Inputs) -> np.ndarray:
        def by(learner: Learner) -> np.ndarray:
            return np.concatenate(list(self._activated(learner.new_logits(inputs))))

        if self.fallback is None or not inputs.graph.unlinked.any():
            return by(self.learner)
        if inputs.graph.unlinked.all():
            return by(self.fallback)
        return np.where(inputs.graph.unlinked[:, None], by(self.fallback), by(self.learner))

    def _activated(self, logits: Iterable[torch.Tensor]) -> Iterator[np.ndarray]:
        return (self.task.activate(block).cpu().numpy() for block in logits)

    def predict_proba(self, corpus: Corpus) -> np.ndarray:
        """Rows × `task.classes`, for new rows."""
        return np.concatenate(
            [np.empty((0, len(self.task.classes)), np.float32), *self.new_probabilities(corpus)]
        )

    def unused_pairs(self, corpus: Corpus) -> int:
        """How many of these new rows' links and interactions the model cannot use."""
        given = sum(
            relation.matrix.nnz for relation in [*corpus.links.values(), corpus.interactions] if relation
        )
        return given - (self.graph.usable_pairs(corpus) if self.graph and given else 0)

    def save(self, folder: Path) -> None:
        saved_model.save(self, folder)

    @staticmethod
    def load(path: Path) -> "Pipeline":
        return saved_model.load(path)
