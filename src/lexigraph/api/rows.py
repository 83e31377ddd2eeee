"""The `X`, `edges` and `interactions` of `Classifier`, as DataFrames."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, TypeAlias

import pandas as pd
from pandas.api.types import is_list_like
from scipy.sparse import issparse

from lexigraph.core.errors import UserError
from lexigraph.datasets.table_columns import Columns
from lexigraph.tables.reader import folded

Rows: TypeAlias = pd.DataFrame | Mapping[str, Any] | Iterable[Any]
PairSource: TypeAlias = pd.DataFrame | Mapping[str, Any] | str | PathLike[str] | None


def in_pandas(given: Any, name: str) -> Any:
    """A dict of columns, or a table or column of Polars or Arrow, as pandas'. Anything else as it is."""
    if hasattr(given, "to_pandas"):
        return given.to_pandas()
    if not isinstance(given, Mapping):
        return given
    for key, column in given.items():
        if not is_list_like(column):
            raise UserError(f"{name}[{key!r}] is one value. A dict is a table: give a list for each column.")
    if len(lengths := set(map(len, given.values()))) > 1:
        raise UserError(
            f"The columns of {name} have from {min(lengths):,} to {max(lengths):,} values. Make them equal."
        )
    return pd.DataFrame(dict(given))


def as_table(rows: Rows, columns: Columns) -> pd.DataFrame:
    """A row for each of `rows`, in order, with their index if they have one."""
    rows = in_pandas(rows, "X")
    if isinstance(rows, pd.DataFrame):
        return rows
    if not is_list_like(rows, allow_sets=False) or issparse(rows):
        kind = "one string" if isinstance(rows, str) else f"a {type(rows).__name__}"
        raise UserError(f"Give a list of texts or a DataFrame, not {kind}.")
    index, values = rows.index if isinstance(rows, pd.Series) else None, list(rows)
    if values and all(isinstance(value, Mapping) for value in values):
        return pd.DataFrame(values, index, dtype=object)
    names = columns.text_columns
    if values and all(map(is_list_like, values)):
        if widths := set(map(len, values)) - {len(names)}:
            raise UserError(
                f"A row of X has {min(widths):,} values, and text_column names {len(names)}. "
                "Give each row as one string, or name every column."
            )
        return pd.DataFrame(values, index, names, dtype=object)
    return pd.DataFrame({names[0]: pd.Series(values, index, object)} | dict.fromkeys(names[1:], ""))


def as_pairs(pairs: PairSource, name: str) -> Any:
    """A dict is a table if it holds columns, and named relations if it holds tables."""
    if not isinstance(pairs, Mapping):
        return in_pandas(pairs, name)
    if all(isinstance(value, str | PathLike | Mapping) or _is_table(value) for value in pairs.values()):
        return {key: in_pandas(value, f"{name}[{key!r}]") for key, value in pairs.items()}
    return in_pandas(pairs, name)


def _is_table(value: Any) -> bool:
    return hasattr(value, "columns")


def column_of(table: pd.DataFrame, name: str) -> pd.Series | None:
    """Found as the readers find it: whatever its letter case, and in the index too."""
    for place, column in enumerate(table.columns):
        if folded(str(column)) == folded(name):
            return table.iloc[:, place]
    for level in filter(None, table.index.names):
        if folded(str(level)) == folded(name):
            return table.index.get_level_values(level).to_series(table.index)
    return None


def with_column(table: pd.DataFrame, name: str, cells: pd.Series) -> pd.DataFrame:
    """`cells`, by position, in place of any column of that name."""
    others = [folded(str(column)) != folded(name) for column in table.columns]
    return table.loc[:, others].assign(**{name: cells.array})
