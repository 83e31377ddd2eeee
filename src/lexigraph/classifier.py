"""The Python API, in scikit-learn's manner."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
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
from lexigraph.tables.reader import cell_text
from lexigraph.tables.reading import open_table

Table: TypeAlias = pd.DataFrame | str | PathLike[str]
Rows: TypeAlias = pd.DataFrame | Iterable[str]

_COLUMN_SETTINGS = ("text_column", "label_column", "id_column", "label_separator")
_DEFAULTS = {"dataset": "table", "dataset.path": "", "split.shares": [0.9, 0.1, 0], "cache_dir": None}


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
        from lexigraph.training.placement import check_processes

        options = (
            {"seed": self.seed} | ({"model": self.model} if self.model else {}) | dict(self.options or {})
        )
        for key in options.keys() & {
            f"dataset.{name}" for name in (*_COLUMN_SETTINGS, "edges", "interactions")
        }:
            raise UserError(f"Give {key.removeprefix('dataset.')}= as an argument, and not in options.")
        settings = compose_settings([override(key, value) for key, value in (_DEFAULTS | options).items()])
        named = {name: getattr(self, name) for name in _COLUMN_SETTINGS}
        check_processes(settings.trainer, "they would each start your whole program again")
        pipeline = wiring.pipeline(settings)
        pipeline.columns = Columns(**wiring.dataset(settings).columns().settings() | named)

        table = _as_table(X, pipeline.columns)
        if y is not None:
            table = table.assign(**{self.label_column: _one_each(y, len(table))})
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
        given = table.get(self.label_column, pd.Series()).dropna()
        numbers = given.unique() if is_numeric_dtype(given) and not self.label_separator else []
        self._numbers = {cell_text(number): number for number in numbers}
        return self

    @property
    def classes_(self) -> np.ndarray:
        return np.sort(self._as_given(self.pipeline_.task.classes))

    def predict_proba(self, X: Rows, *, edges: Edges = None, interactions: Table | None = None) -> np.ndarray:
        """Rows × `classes_`. Edges may point at the ids of training rows."""
        blocks = list(self._blocks(X, edges, interactions))
        order = np.argsort(self._as_given(self.pipeline_.task.classes))
        return np.concatenate(blocks)[:, order] if blocks else np.empty((0, len(order)), np.float32)

    def predict(self, X: Rows, *, edges: Edges = None, interactions: Table | None = None) -> np.ndarray:
        """Numbers if `fit` was given numbers, else text. Several labels are joined by `label_separator`."""
        decisions = map(self.pipeline_.task.decide, self._blocks(X, edges, interactions))
        return self._as_given([label for block in decisions for label in block["predicted"]])

    def score(self, X: Rows, y: Any, **links: Any) -> float:
        """The accuracy on the rows that have a label."""
        predicted = list(map(cell_text, self.predict(X, **links)))
        table = open_table(pd.DataFrame({"label": _one_each(y, len(predicted))}), ["label"])
        blocks = table.blocks(["label"], joined={"label": self.label_separator})
        labels = [label for block in blocks for label in block.cells["label"]]
        return self.pipeline_.task.score(list(filter(None, labels)), list(compress(predicted, labels)))[
            "accuracy"
        ]

    def _as_given(self, labels: list[str]) -> np.ndarray:
        return (
            np.array([self._numbers[label] for label in labels])
            if self._numbers
            else np.array(labels, object)
        )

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
        """From `save`'s folder, or a run's. Its labels are text. To train again, make a new Classifier."""
        pipeline = Pipeline.load(Path(folder))
        columns = pipeline.columns
        classifier = cls(**{name: getattr(columns, name) for name in _COLUMN_SETTINGS})
        classifier.pipeline_, classifier._numbers = pipeline, {}
        return classifier


def _one_each(labels: Iterable[Any], rows: int) -> list[Any]:
    if len(labels := list(labels)) != rows:
        raise UserError(
            f"There are {rows:,} rows and {len(labels):,} labels. Give one for each row, or None."
        )
    return labels


def _as_table(rows: Rows, columns: Columns) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    if isinstance(rows, str):
        raise UserError("Give a list of texts or a DataFrame, not one string.")
    first, *others = columns.text_columns
    return pd.DataFrame({first: list(rows)} | dict.fromkeys(others, ""))
