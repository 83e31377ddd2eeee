"""The `y` of `Classifier`: matched to the rows, and remembered so that answers have its type."""

import warnings
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy.sparse import issparse
from sklearn.exceptions import DataConversionWarning

from lexigraph.api.rows import in_pandas
from lexigraph.core.errors import UserError
from lexigraph.datasets.given_labels import GivenLabels


def as_labels(y: Any, index: pd.Index, separator: str | None) -> Any:
    """A Series with an entry for each row of `index`, or a matrix with a row for each."""
    y = in_pandas(y, "y")
    if isinstance(y, pd.Series | pd.DataFrame):
        _check_order(y.index, index)
    elif not issparse(y):
        y = np.asarray(y) if hasattr(y, "__array__") else y
        if not is_list_like(y, allow_sets=False):
            raise UserError(f"y is a {type(y).__name__}. Give a label for each row, or set label_column.")
        y = y if isinstance(y, np.ndarray) else pd.Series(list(y), dtype=object)
    if y.shape[0] != len(index):
        raise UserError(
            f"There are {len(index):,} rows and {y.shape[0]:,} labels. Give one for each row, or None."
        )
    if y.ndim == 1:
        return _unnested(pd.Series(y.toarray() if issparse(y) else y), separator)
    if y.ndim > 2 or not y.shape[1]:
        raise UserError(f"y has the shape {y.shape}. Give a label for each row, or a matrix of 0 and 1.")
    if y.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Its column is the labels."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        return pd.DataFrame(y.toarray() if issparse(y) else y).iloc[:, 0]
    if separator and isinstance(y, np.ndarray) and not _zeros_and_ones(y.ravel().tolist()):
        return pd.Series(y.tolist(), dtype=object)  # each row lists its labels
    return y


def _check_order(own: pd.Index, rows: pd.Index) -> None:
    """Position and index would each be right for some callers, and silently wrong for the others."""
    if (
        len(own) == len(rows)
        and own.nlevels == rows.nlevels
        and not own.equals(rows)
        and set(own) == set(rows)
    ):
        raise UserError(
            "X and y have the same index in different orders. Give y.loc[X.index] to match them by index, "
            "or y.to_numpy() to match them by position."
        )


def _unnested(labels: pd.Series, separator: str | None) -> Any:
    """Equally long lists of 0 and 1 are the rows of a matrix. Other lists name a row's labels."""
    rows = labels.tolist() if labels.dtype == object else []
    if not rows or not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        return labels
    widths = set(map(len, rows))
    if widths == {1} and not separator:
        return as_labels(np.array(rows, object), labels.index, separator)
    is_matrix = len(widths) == 1 and min(widths) > 1 and all(map(_zeros_and_ones, rows))
    return np.array(rows) if is_matrix else labels


def _zeros_and_ones(values: Any) -> bool:
    return all(isinstance(value, int | float | np.number | np.bool_) for value in values) and all(
        value in (0, 1) or value != value for value in values
    )


def remembered(labels: pd.Series, names: list[str], classes: list[str]) -> GivenLabels:
    """What each of `classes` was given as. `names` is `labels` as the table's reader wrote them."""
    known = set(classes)
    pairs = Counter(pair for pair in zip(names, labels.tolist(), strict=True) if pair[0] in known)
    values = {name: value for (name, value), _ in reversed(pairs.most_common())}  # the commonest spelling
    if all(isinstance(value, str) for value in values.values()):
        return GivenLabels.of_classes({name: str.__str__(value) for name, value in values.items()}, "object")
    own = labels.dtype.categories.dtype if isinstance(labels.dtype, pd.CategoricalDtype) else labels.dtype
    typed = pd.Series(list(values.values()), dtype=own).infer_objects()
    if typed.dtype.kind not in "biuf":
        return GivenLabels.as_text(classes)
    numbers = typed.to_numpy()
    return GivenLabels.of_classes(dict(zip(values, numbers.tolist(), strict=True)), numbers.dtype.name)


def with_given_labels(predictions: pd.DataFrame, given: GivenLabels, labels: pd.Series) -> pd.DataFrame:
    """`predictions` with labels of the given type. A missing number is missing; missing text is empty."""
    predicted = given.values_of(predictions["predicted"].tolist())
    if given.dtype == "object":
        spelling = dict(zip(given.names, given.values, strict=True))
        labels_as_given = [spelling.get(name, name) for name in predictions["label"]]
        return predictions.assign(label=labels_as_given, predicted=predicted)
    label = labels.where(predictions["label"].to_numpy() != "")
    if label.dtype == object:
        label = label.astype(pd.array(given.classes).dtype)  # the type that allows missing values
    return predictions.assign(label=label.array, predicted=predicted)


def with_given_answers(answers: pd.DataFrame, given: GivenLabels | None) -> pd.DataFrame:
    """Classes get the given type, an ancestor stays text, and no answer is None."""
    values = {"": None} | (dict(zip(given.names, given.values, strict=True)) if given else {})
    for name in answers.filter(regex=r"^(predicted(_\d+)?|suggestion)$"):
        column = pd.Series([values.get(cell, cell) for cell in answers[name]], dtype=object)
        answers[name] = column if column.isna().any() else column.infer_objects()
    return answers
