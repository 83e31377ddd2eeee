"""The Pipeline: stages and a learner, free of Hydra, MLflow and the working directory."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lexigraph.columns.extras import Extras
from lexigraph.core.errors import UserError
from lexigraph.core.runtime import Runtime, Supervision
from lexigraph.core.scores import Scores
from lexigraph.core.storage import saved_model
from lexigraph.core.task import Task, task_for
from lexigraph.corpus import Corpus
from lexigraph.datasets.given_labels import GivenLabels
from lexigraph.datasets.table_columns import Columns
from lexigraph.features.base import Features
from lexigraph.graphs.base import Graph
from lexigraph.inference.answer import Answer, Standing
from lexigraph.inference.confidence import Confidence
from lexigraph.inference.familiarity import LabelledRows
from lexigraph.inference.held_out import fit_confidence, refit_confidence
from lexigraph.inference.name_only import NameOnly
from lexigraph.noise.base import Noise
from lexigraph.ops.blocks import in_blocks
from lexigraph.parts import Part, fitted
from lexigraph.stages import Documents, Inputs, Results
from lexigraph.text.base import Tokenizer
from lexigraph.training.learner import Learner, with_rows

NEW_ROWS_PER_BLOCK = 16_384


class Pipeline(Part, kind="pipeline/standard"):
    text: Tokenizer
    features: Features | None
    graph: Graph | None
    learner: Learner
    columns: Columns = dataclasses.field(default_factory=Columns)  # where new rows have text and ids

    task: Task = fitted()  # its classes are the learner's, and then any of `name_only`
    confidence: Confidence = fitted()
    labelled_ids: list[str] = fitted()  # with `labels`, for explanations that name a row's neighbours
    labels: list[str] = fitted()
    given_labels: GivenLabels | None = fitted(default_factory=lambda: None)  # None: they are text
    extras: Extras = fitted(default_factory=Extras)
    name_only: NameOnly | None = fitted(default_factory=lambda: None)

    def fit(
        self, corpus: Corpus, train: np.ndarray, val: np.ndarray, runtime: Runtime, noise: Noise | None = None
    ) -> Inputs:
        """Learns from the labels of `train` and `val` rows, and no others. Returns the inputs it made."""
        inputs, supervision = self.prepare(corpus, train, val, runtime, noise)
        with runtime.timed("train"):
            self.learner.fit(inputs, supervision, runtime)
        with runtime.timed("calibrate"):
            self.confidence, self.fitted_rows = fit_confidence(self, inputs, supervision, noise)
            self._fit_name_only(inputs, supervision, runtime.seed)
        return inputs

    def refit(self, corpus: Corpus, rows: np.ndarray, runtime: Runtime, noise: Noise | None = None) -> Inputs:
        """Learns afresh from the labels of `rows`. It keeps the calibration and decision rule of `fit`."""
        decision_rule = self.task.state()
        corpus = dataclasses.replace(
            corpus, columns={name: corpus.columns[name] for name in self.extras.kinds}
        )
        inputs, supervision = self.prepare(corpus, rows, rows[:0], runtime, noise)
        self.task.restore(decision_rule)
        self.learner.refit(inputs, supervision, runtime)
        self.fitted_rows = refit_confidence(self.confidence, inputs, supervision)
        self._fit_name_only(inputs, supervision, runtime.seed)
        return inputs

    def prepare(
        self, corpus: Corpus, train: np.ndarray, val: np.ndarray, runtime: Runtime, noise: Noise | None = None
    ) -> tuple[Inputs, Supervision]:
        """Finds the classes and fits the stages: all that comes before the learner."""
        rows = np.concatenate([train, val])
        labels = np.full(len(corpus), "", object)
        labels[rows] = np.array(corpus.labels, object)[rows]
        self.task = task = task_for(labels.tolist(), corpus.label_separator)
        self.given_labels = GivenLabels.from_text(task.classes) if task.exclusive else None
        linkable = rows.tolist() if corpus.links else []
        self.labelled_ids, self.labels = [corpus.ids[row] for row in linkable], labels[linkable].tolist()
        inputs = self._fit_stages(corpus.without_labels(), runtime, noise)
        return inputs, Supervision(task, task.label_matrix(labels.tolist()), train, val)

    def write_outputs(self, folder: Path, results: Results) -> None:
        for part in (self.features, self.graph, self.learner):
            if part:
                part.write_outputs(folder, results)

    def restore(self, state: Mapping[str, Any]) -> None:
        if "calibration" in state:  # formats 1 to 3
            calibrations = state["calibration"], state["unlinked_calibration"]
            state = {**state, "confidence": Confidence.of_calibrations(*calibrations)}
        super().restore(state)

    def _fit_name_only(self, inputs: Inputs, supervision: Supervision, seed: int) -> None:
        labelled, known = np.union1d(supervision.train, supervision.val), supervision.task.classes
        self.name_only = NameOnly.of(inputs.documents.corpus, labelled, known, seed)
        if self.name_only:
            self.task = dataclasses.replace(self.task, classes=known + self.name_only.classes)
            self.given_labels = GivenLabels.from_text(self.task.classes)

    def _fit_stages(self, corpus: Corpus, runtime: Runtime, noise: Noise | None) -> Inputs:
        self.text = self.text.unfitted()
        self.features = self.features and self.features.unfitted()
        self.graph = self.graph and self.graph.unfitted()
        corpus = noise.on_corpus(corpus) if noise else corpus
        with runtime.timed("text"):
            tokens = runtime.cache.fit(self.text, corpus.texts, lambda: self.text.fit(corpus.texts))
        documents = Documents(
            corpus, tokens, len(self.task.classes), columns=self._fit_extras(corpus, runtime)
        )
        with runtime.timed("graph"):  # first, because a dataset that cannot give one should fail early
            graph = self.graph and self.graph.fit_cached(documents, runtime.cache)
        with runtime.timed("features"):
            features = self.features and self.features.fit_cached(documents, runtime.cache)
        return Inputs(documents, noise.on_features(features, corpus.ids) if noise else features, graph)

    def _fit_extras(self, corpus: Corpus, runtime: Runtime) -> dict[str, csr_array]:
        """New rows then need only the columns in use, and a refit keeps their kinds."""
        self.extras = Extras()
        with runtime.timed("features"):
            blocks = self.extras.fit(corpus, self.columns.extra_kinds, runtime.reported)
        self.columns = dataclasses.replace(
            self.columns, extra_columns=self.extras.kinds or None, trusted_columns=None, taxonomy=None
        )
        return blocks

    def noised(self, clean: Inputs, noise: Noise) -> Inputs:
        """The inputs of `fit` with every row noised. Nothing is fitted again."""
        corpus = noise.on_corpus(clean.documents.corpus)
        if corpus is clean.documents.corpus:
            return dataclasses.replace(clean, features=noise.on_features(clean.features, corpus.ids))
        documents = self._documents(corpus, new=False)
        features = self.features and self.features.transform(documents)
        return Inputs(documents, features, self.graph and self.graph.rewire(documents, clean.graph))

    def answers(self, inputs: Inputs, rows: np.ndarray) -> Iterator[Answer]:
        """In blocks, for rows of the corpus that was fitted."""
        standing = self.fitted_rows.standing(self.confidence, inputs, self.learner.unlinked_rows(inputs))
        for block, logits in with_rows(self.learner.logits(inputs, rows), rows):
            yield self._answer(inputs, block, logits, standing, new=False)

    def new_answers(self, corpus: Corpus, noise: Noise | None = None) -> Iterator[Answer]:
        """In blocks, for new rows. Their links and interactions may point at fitted rows."""
        corpus = noise.on_corpus(corpus) if noise else corpus
        for rows in in_blocks(np.arange(len(corpus)), NEW_ROWS_PER_BLOCK):
            yield self.answer(self.new_inputs(corpus.take(rows), noise))

    def new_probabilities(self, corpus: Corpus) -> Iterator[Scores]:
        return (answer.probabilities for answer in self.new_answers(corpus))

    def new_inputs(self, corpus: Corpus, noise: Noise | None = None) -> Inputs:
        documents = self._documents(corpus.without_labels(), new=True)
        features = self.features and self.features.transform(documents)
        features = noise.on_features(features, corpus.ids) if noise else features
        return Inputs(documents, features, self.graph and self.graph.attach(documents))

    def answer(self, inputs: Inputs) -> Answer:
        standing = self.confidence.standing(inputs.documents, self.learner.unlinked_rows(inputs))
        blocks = with_rows(self.learner.new_logits(inputs), np.arange(len(inputs)))
        return Answer.joined(
            self._answer(inputs, rows, logits, standing, new=True) for rows, logits in blocks
        )

    def _answer(
        self, inputs: Inputs, rows: np.ndarray, logits: Scores, standing: Standing, new: bool
    ) -> Answer:
        answer = self.confidence.answer(self.task, logits, standing[rows])
        if not self.name_only:
            return answer
        texts = [inputs.documents.corpus.texts[row] for row in rows.tolist()]
        return self.name_only.extend(answer, texts, None if new else rows)

    @property
    def name_only_classes(self) -> list[str]:
        return self.name_only.classes if self.name_only else []

    def embedding_width(self) -> int:
        if (width := self.learner.embedding_width()) is None:
            raise UserError(
                "This model has no hidden rows to give as embeddings: it scores the classes directly. "
                "Train one with a hidden layer, such as model=swem, or model=gat if there are links."
            )
        return width

    def embeddings(self, inputs: Inputs) -> np.ndarray:
        """Rows × `embedding_width`, for new rows: what the model's last layer reads."""
        blocks = (hidden.cpu().numpy() for hidden in self.learner.new_embeddings(inputs))
        return np.concatenate([np.empty((0, self.embedding_width()), np.float32), *blocks])

    def _documents(self, corpus: Corpus, new: bool) -> Documents:
        tokens, columns = self.text.transform(corpus.texts), self.extras.transform(corpus)
        return Documents(corpus, tokens, len(self.task.classes), new, columns)

    @property
    def labelled(self) -> LabelledRows | None:
        return self.confidence.labelled

    @cached_property
    def known_labels(self) -> dict[str, str]:
        return dict(zip(self.labelled_ids, self.labels, strict=True))

    def predict_proba(self, corpus: Corpus) -> np.ndarray:
        """Rows × `task.classes`, for new rows."""
        blocks = map(Scores.dense, self.new_probabilities(corpus))
        return np.concatenate([np.empty((0, len(self.task.classes)), np.float32), *blocks])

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
