"""The Python API, in scikit-learn's manner."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from lexigraph.console import log
from lexigraph.datasets.table_columns import Columns
from lexigraph.datasets.table_corpus import corpus_from_frames
from lexigraph.datasets.table_pairs import Edges
from lexigraph.datasets.table_stream import new_rows
from lexigraph.errors import UserError
from lexigraph.evaluation import Evaluation
from lexigraph.pipeline import Pipeline
from lexigraph.splits import split_corpus

Table: TypeAlias = pd.DataFrame | str | PathLike[str]
Rows: TypeAlias = pd.DataFrame | Iterable[str]

_COLUMN_SETTINGS = ("text_column", "label_column", "id_column", "label_separator")


class Classifier(ClassifierMixin, BaseEstimator):
    """Any of lexigraph's models, fitted on a DataFrame or a list of texts.

    `model` is an option of the model group. `options` holds any other key of `lexigraph run`, such as
    `{"graph": "knn", "model.hidden": 256}`. A tenth of the labelled rows validates, unless the
    table has a `split` column. Nothing is cached, logged or written.

    After `fit`: `classes_`, `metrics_`, and `predictions_`, which has every row, the unlabelled included.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        text_column: str | list[str] = "text",
        label_column: str = "label",
        id_column: str | None = "id",
        label_separator: str | None = None,
        seed: int = 0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.text_column = text_column
        self.label_column = label_column
        self.id_column = id_column
        self.label_separator = label_separator
        self.seed = seed
        self.options = options

    def fit(self, X: Rows, y: Any = None, *, edges: Edges = None, interactions: Table | None = None) -> Self:
        """`y` stands in for the label column. Rows without a label stay in the graph, and are predicted."""
        from lexigraph.config import wiring  # loading and predicting need none of these
        from lexigraph.config.compose import compose_settings, override
        from lexigraph.training.trainer import check_processes

        options: dict[str, Any] = {
            "dataset": "table",
            "dataset.path": "",
            "split.shares": [0.9, 0.1, 0],
            "cache_dir": None,
        }
        options |= {
            "seed": self.seed,
            **({"model": self.model} if self.model else {}),
            **(self.options or {}),
        }
        settings = compose_settings([override(key, value) for key, value in options.items()])
        named = {name: getattr(self, name) for name in _COLUMN_SETTINGS}
        check_processes(settings.trainer, "they would each start your whole program again")
        pipeline = wiring.pipeline(settings)
        pipeline.columns = Columns(**wiring.dataset(settings).columns().settings() | named)

        table = _as_table(X, pipeline.columns)
        if y is not None:
            table = table.assign(**{self.label_column: list(y)})
        corpus = corpus_from_frames(table, edges, interactions, pipeline.columns)
        for note in corpus.notes:
            log.warning("%s", note)
        split = split_corpus(corpus, settings.split.shares, settings.seed)
        evaluation = Evaluation(
            pipeline,
            corpus,
            split,
            wiring.runtime(settings),
            wiring.noise(settings),
            settings.inductive,
            settings.score_test,
        )
        evaluation.fit()
        predictions = evaluation.predict()
        self.metrics_ = evaluation.score(predictions)
        if settings.refit:
            evaluation.refit(predictions)
        self.pipeline_, self.predictions_ = pipeline, pd.DataFrame(evaluation.table(predictions))
        return self

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.pipeline_.task.classes, object)

    def predict_proba(self, X: Rows, *, edges: Edges = None, interactions: Table | None = None) -> np.ndarray:
        """Rows × `classes_`. Edges may point at the ids of training rows."""
        blocks = list(self._blocks(X, edges, interactions))
        return np.concatenate(blocks) if blocks else np.empty((0, len(self.classes_)), np.float32)

    def predict(self, X: Rows, *, edges: Edges = None, interactions: Table | None = None) -> np.ndarray:
        """Labels, as text. Several labels of one row are joined by `label_separator`."""
        blocks = self._blocks(X, edges, interactions)
        return np.array(
            [label for block in blocks for label in self.pipeline_.task.decide(block)["predicted"]], object
        )

    def score(self, X: Rows, y: Any, **links: Any) -> float:
        """Accuracy."""
        return self.pipeline_.task.score(list(map(str, y)), self.predict(X, **links).tolist())["accuracy"]

    def _blocks(self, rows: Rows, edges: Edges, interactions: Table | None) -> Iterator[np.ndarray]:
        check_is_fitted(self)
        columns = self.pipeline_.columns
        return map(
            self.pipeline_.predict_proba, new_rows(_as_table(rows, columns), edges, interactions, columns)
        )

    def save(self, folder: str | PathLike[str]) -> None:
        check_is_fitted(self)
        self.pipeline_.save(Path(folder))

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """From `save`'s folder, or a run's. It predicts; to train again, make a new Classifier."""
        pipeline = Pipeline.load(Path(folder))
        columns = pipeline.columns
        classifier = cls(**{name: getattr(columns, name) for name in _COLUMN_SETTINGS})
        classifier.pipeline_ = pipeline
        return classifier


def _as_table(rows: Rows, columns: Columns) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    if isinstance(rows, str):
        raise UserError("Give a list of texts or a DataFrame, not one string.")
    first, *others = columns.text_columns
    return pd.DataFrame({first: list(rows)} | dict.fromkeys(others, ""))
