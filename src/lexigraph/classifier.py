"""The Python API, in scikit-learn's manner."""

import dataclasses
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from lexigraph.api import matrices
from lexigraph.api.labels import as_labels, remembered, with_given_answers, with_given_labels
from lexigraph.api.rows import PairSource, Rows, as_pairs, as_table, column_of, with_column
from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.core.metrics import label_matrix, matches
from lexigraph.core.scores import Scores
from lexigraph.corpus import numbered
from lexigraph.datasets.given_labels import GivenLabels
from lexigraph.datasets.table_columns import Columns, ExtraColumns, listed_names
from lexigraph.datasets.table_corpus import corpus_from_frames
from lexigraph.datasets.table_labels import tidy_labels
from lexigraph.datasets.table_stream import new_rows
from lexigraph.inference.answers import Answerer
from lexigraph.pipeline import NEW_ROWS_PER_BLOCK, Pipeline
from lexigraph.tables.reading import open_table

if TYPE_CHECKING:
    from lexigraph.experiments.config.settings import Settings

_COLUMN_SETTINGS = ("text_column", "label_column", "id_column", "label_separator", "extra_columns")
_DEFAULTS = {"dataset": "table", "dataset.path": "", "split.shares": [0.9, 0.1, 0], "cache_dir": None}


class Classifier(ClassifierMixin, BaseEstimator):
    """Any of lexigraph's models, fitted on a table or a list of texts.

    A tenth of the labelled rows validates, unless the table has a `split` column. Nothing is cached,
    logged or written.

    Parameters
    ----------
    model : str, default=None
        An option of the model group, such as "stgcn". None is the default of `lexigraph run`.
    text_column : str or list of str, default="text"
        Several columns are joined by spaces.
    label_column : str, default="label"
        Where the labels are, when no `y` is given.
    id_column : str or None, default="id"
        The names that edges and interactions use. Without it, rows are numbered from 1.
    label_separator : str, default=None
        Gives a row several labels: text joined by this, or a list. A 0/1 matrix needs none.
    extra_columns : list of str or dict, default=None
        Further evidence, such as ``["brand", "price"]``. A dict gives each a kind: "number", "category",
        "code" or "text". Otherwise the kinds are inferred, and logged.
    seed : int, default=0
        Of the split and of training.
    options : dict, default=None
        Any other keys of `lexigraph run`, such as ``{"graph": "knn", "model.hidden": 256}``.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted and of the type given. For a 0/1 matrix, its columns.
    metrics_ : dict of str to float
        Scores on the validation rows, and on any test rows.
    predictions_ : DataFrame
        The id, split, label, predicted label and confidence of every row, the unlabelled included,
        with the order and the index of `X`.

    Examples
    --------
    >>> from lexigraph import Classifier
    >>> texts = ["steel saucepan", "frying pan", "claw hammer", "cordless drill"] * 10
    >>> classifier = Classifier("tfidf_lr").fit(texts, [10, 10, 2, 2] * 10)
    >>> classifier.classes_.tolist()
    [2, 10]
    >>> classifier.predict(["small saucepan", "hammer drill"]).tolist()
    [10, 2]
    >>> classifier.save("saved")
    >>> Classifier.load("saved").score(["steel pan", "drill"], [10, 2])
    1.0
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        text_column: str | list[str] = "text",
        label_column: str = "label",
        id_column: str | None = "id",
        label_separator: str | None = None,
        extra_columns: ExtraColumns = None,
        seed: int = 0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.text_column = text_column
        self.label_column = label_column
        self.id_column = id_column
        self.label_separator = label_separator
        self.extra_columns = extra_columns
        self.seed = seed
        self.options = options

    def fit(
        self, X: Rows, y: Any = None, *, edges: PairSource = None, interactions: PairSource = None
    ) -> Self:
        """Learn from the labelled rows. Rows without a label stay in the graph, and are predicted.

        Parameters
        ----------
        X : DataFrame, dict of columns, list of dicts, or sequence of str
            The rows.
        y : array-like of shape (n_rows,) or matrix of shape (n_rows, n_classes), default=None
            In place of the label column, and matched to `X` by position. A matrix of 0 and 1 (an array,
            a sparse matrix or a DataFrame) gives a row several labels.
        edges : DataFrame, dict of columns or path, or a dict of these by relation, default=None
            Links between ids: `src`, `dst` and optionally `weight`.
        interactions : DataFrame, dict of columns or path, default=None
            A log: `id`, `item` and optionally `count`.

        Returns
        -------
        self : Classifier
        """
        from lexigraph.experiments.config import wiring  # loading and predicting need none of the config
        from lexigraph.experiments.evaluation import evaluate

        settings = self._settings()
        named = {name: getattr(self, name) for name in _COLUMN_SETTINGS}
        columns = dataclasses.replace(wiring.dataset(settings), **named).columns()
        table = as_table(X, columns)
        labels, given = _labels(table, y, columns), None
        if labels.ndim == 2:
            given = matrices.described(labels)
            separator = self.label_separator or matrices.free_separator(given.names)
            columns = dataclasses.replace(columns, label_separator=separator, missing_labels=[])
            labels = matrices.label_lists(labels, given.names)
        labelled = table if y is None and not given else with_column(table, self.label_column, labels)
        corpus = corpus_from_frames(
            labelled, as_pairs(edges, "edges"), as_pairs(interactions, "interactions"), columns
        )
        for note in corpus.notes:
            log.warning("%s", note)
        pipeline = dataclasses.replace(wiring.pipeline(settings), columns=columns)
        evaluation = evaluate(settings, corpus, pipeline)
        predictions = pd.DataFrame(evaluation.table())
        if pipeline.task.exclusive:
            classes = pipeline.task.classes
            given = remembered(labels, corpus.labels or [], classes).including(classes)
            predictions = with_given_labels(predictions, given, labels)
        pipeline.given_labels = given
        self.pipeline_, self.metrics_ = pipeline, evaluation.metrics
        self.predictions_ = predictions.set_axis(table.index)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self._given().classes.copy()

    def predict_proba(
        self, X: Rows, *, edges: PairSource = None, interactions: PairSource = None
    ) -> np.ndarray:
        """Give each class's calibrated probability.

        Parameters
        ----------
        X, edges, interactions
            As in `fit`. Edges may point at the ids of training rows.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Columns are in the order of `classes_`. With one label a row, each row adds up to 1.
        """
        given, classes = self._given(), self.pipeline_.task.classes
        blocks = self._probabilities(as_table(X, self.pipeline_.columns), edges, interactions)
        empty = np.empty((0, len(given.names)), np.float32)
        return np.concatenate([empty, *(given.arranged(block.dense(), classes) for block in blocks)])

    def predict(self, X: Rows, *, edges: PairSource = None, interactions: PairSource = None) -> Any:
        """Label each row.

        Parameters
        ----------
        X, edges, interactions
            As in `fit`. Edges may point at the ids of training rows.

        Returns
        -------
        ndarray of shape (n_rows,) or matrix of shape (n_rows, n_classes)
            Labels of the type that `fit` was given. Several labels are joined by `label_separator`, or,
            if `y` was a 0/1 matrix, are a matrix of the same kind.
        """
        given, task = self._given(), self.pipeline_.task
        table = as_table(X, self.pipeline_.columns)
        blocks = self._decisions(table, edges, interactions)
        if given.form != "vector":
            numbers = numbered(given.names)
            chosen = (label_matrix(block, task.label_separator, numbers) for block in blocks)
            return matrices.in_kind(chosen, given, table.index)
        names = [name for block in blocks for name in block]
        return given.values_of(names) if task.exclusive else np.array(names, object)

    def answer(
        self,
        X: Rows,
        *,
        edges: PairSource = None,
        interactions: PairSource = None,
        top: int = 1,
        target_accuracy: float | None = None,
        explain: bool = False,
    ) -> pd.DataFrame:
        """Give the table that `lexigraph predict` writes, and log its closing remarks, such as on drift.

        Parameters
        ----------
        X, edges, interactions
            As in `fit`. Edges may point at the ids of training rows.
        top : int, default=1
            Adds `predicted_2`, `confidence_2` and so on.
        target_accuracy : float, default=None
            Such as 0.95. Adds `status` and `suggestion`. `predicted` is then None in the rows to review.
        explain : bool, default=False
            Adds the `words`, `neighbours` and `topics` behind each suggestion.

        Returns
        -------
        DataFrame
            With the index of `X`, and labels of the type that `fit` was given.

        Examples
        --------
        >>> from lexigraph import Classifier
        >>> texts = ["steel saucepan", "frying pan", "claw hammer", "cordless drill"] * 10
        >>> classifier = Classifier("tfidf_lr").fit(texts, [10, 10, 2, 2] * 10)
        >>> classifier.answer(["claw hammer", "sonnet"], target_accuracy=0.9)["status"].tolist()
        ['accepted', 'unfamiliar']
        """
        given, pipeline = self._given(), self.pipeline_
        answerer, table = Answerer(pipeline, top, target_accuracy, explain), as_table(X, pipeline.columns)
        pairs = as_pairs(edges, "edges"), as_pairs(interactions, "interactions")
        answers = answerer.table(new_rows(table, *pairs, pipeline.columns, answerer.batch_rows))
        for note in answerer.notes():
            log.warning("%s", note)
        return with_given_answers(answers, given if pipeline.task.exclusive else None).set_axis(table.index)

    def _has_hidden_rows(self) -> bool:
        check_is_fitted(self)
        return bool(self.pipeline_.embedding_width())

    @available_if(_has_hidden_rows)
    def transform(self, X: Rows, *, edges: PairSource = None, interactions: PairSource = None) -> np.ndarray:
        """Give each row's embedding: the hidden row that the model's last layer reads.

        Only a fitted model with a hidden layer has this method, so "auto" and the linear ones do not.

        Parameters
        ----------
        X, edges, interactions
            As in `fit`. Edges may point at the ids of training rows.

        Returns
        -------
        ndarray of shape (n_rows, n_hidden)

        Examples
        --------
        >>> from lexigraph import Classifier
        >>> texts = ["steel saucepan", "frying pan", "claw hammer", "cordless drill"] * 10
        >>> classifier = Classifier("swem", options={"features": "tfidf", "model.layers": [8]})
        >>> classifier.fit(texts, [10, 10, 2, 2] * 10).transform(["small saucepan", "drill"]).shape
        (2, 8)
        """
        pipeline, pairs = self.pipeline_, (as_pairs(edges, "edges"), as_pairs(interactions, "interactions"))
        batches = new_rows(as_table(X, pipeline.columns), *pairs, pipeline.columns)
        empty = np.empty((0, pipeline.embedding_width()), np.float32)
        return np.concatenate([empty, *(pipeline.embeddings(pipeline.new_inputs(rows)) for rows in batches)])

    def score(
        self,
        X: Rows,
        y: Any = None,
        sample_weight: Any = None,
        *,
        edges: PairSource = None,
        interactions: PairSource = None,
    ) -> float:
        """Give the accuracy on the rows that have a label. With several labels, the whole set must be right.

        Parameters
        ----------
        X, y, edges, interactions
            As in `fit`.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts.

        Returns
        -------
        float
        """
        given, task, columns = self._given(), self.pipeline_.task, self.pipeline_.columns
        table = as_table(X, columns)
        labels = _labels(table, y, columns)
        if labels.ndim == 2:
            if task.exclusive:
                raise UserError("y is a matrix, and the model gives one label a row. Give one for each row.")
            labels = matrices.label_lists(matrices.in_model_order(labels, given), given.names)
        predicted = [name for block in self._decisions(table, edges, interactions) for name in block]
        answers = given.values_of(predicted).tolist() if task.exclusive else predicted
        # Together, since the reader settles a label's spelling by the other labels.
        cells = _as_read([*labels.tolist(), *answers, *given.values], task.label_separator, columns)
        names, predicted = np.array(cells[: 2 * len(table)], object).reshape(2, -1)
        if not (labelled := names != "").any():
            raise UserError("No row has a label, so there is nothing to score.")
        right = matches(names[labelled].tolist(), predicted[labelled].tolist(), task.label_separator)
        weights = None if sample_weight is None else np.asarray(sample_weight)[labelled]
        return float(np.average(right, weights=weights))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model, without pickle, for `load` and for `lexigraph predict`.

        Parameters
        ----------
        folder : path
            New or empty, or a saved model to replace.
        """
        check_is_fitted(self)
        self.pipeline_.save(Path(folder))

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """Open a saved model.

        Parameters
        ----------
        folder : path
            From `save`, or a run's folder.

        Returns
        -------
        Classifier
            It answers as the saved one did. It has no `metrics_` or `predictions_`, and of the
            parameters only the columns: to train again, make a new Classifier.
        """
        pipeline = Pipeline.load(Path(folder))
        classifier = cls(**{name: getattr(pipeline.columns, name) for name in _COLUMN_SETTINGS})
        classifier.pipeline_ = pipeline
        return classifier

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = dataclasses.replace(
            tags.input_tags, one_d_array=True, two_d_array=False, string=True, dict=True, allow_nan=True
        )
        tags.target_tags.required = False  # the labels may be a column of X
        tags.classifier_tags.multi_label = True
        return tags

    def _settings(self) -> "Settings":
        from lexigraph.experiments.config.compose import compose_settings, override
        from lexigraph.training.placement import check_processes

        options = (
            {"seed": self.seed} | ({"model": self.model} if self.model else {}) | dict(self.options or {})
        )
        for key in options.keys() & {
            f"dataset.{name}" for name in (*_COLUMN_SETTINGS, "edges", "interactions")
        }:
            raise UserError(f"Give {key.removeprefix('dataset.')}= as an argument, and not in options.")
        if self.extra_columns is not None:  # the names alone, since Hydra takes only ASCII keys
            options["dataset.extra_columns"] = listed_names(self.extra_columns)
        settings = compose_settings([override(key, value) for key, value in (_DEFAULTS | options).items()])
        check_processes(settings.trainer, "they would each start your whole program again")
        return settings

    def _given(self) -> GivenLabels:
        check_is_fitted(self)
        return self.pipeline_.given_labels or GivenLabels.as_text(self.pipeline_.task.classes)

    def _probabilities(
        self, table: pd.DataFrame, edges: PairSource, interactions: PairSource
    ) -> Iterator[Scores]:
        pairs = as_pairs(edges, "edges"), as_pairs(interactions, "interactions")
        for batch in new_rows(table, *pairs, self.pipeline_.columns, NEW_ROWS_PER_BLOCK):
            yield from self.pipeline_.new_probabilities(batch)

    def _decisions(
        self, table: pd.DataFrame, edges: PairSource, interactions: PairSource
    ) -> Iterator[list[str]]:
        blocks = self._probabilities(table, edges, interactions)
        return (self.pipeline_.task.decide(block)["predicted"] for block in blocks)


def _labels(table: pd.DataFrame, y: Any, columns: Columns) -> Any:
    if y is None and (y := column_of(table, columns.label_column)) is None:
        raise UserError(f"X has no column {columns.label_column!r}. Give y, or set label_column.")
    return as_labels(y, table.index, columns.label_separator)


def _as_read(labels: list[Any], separator: str | None, columns: Columns) -> list[str]:
    table = open_table(pd.Series(labels, dtype=object).to_frame("label"), ["label"], "y")
    blocks = table.blocks(["label"], joined={"label": separator})
    return tidy_labels([cell for block in blocks for cell in block.cells["label"]], separator, columns)[0]
