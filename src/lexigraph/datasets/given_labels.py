"""The Python values that a model's classes stand for. Inside the pipeline, every label is text."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from lexigraph.corpus import numbered, positions
from lexigraph.parts import Part
from lexigraph.tables.reader import cell_text

Form = Literal["vector", "array", "sparse", "frame"]  # of `y`: a label a row, or a kind of 0/1 matrix

_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")


class GivenLabels(Part, kind="dataset/given_labels"):
    names: list[str]  # the classes as text, in the order of `predict_proba`'s columns
    values: list[Any]  # what each stands for
    dtype: str  # of `values`
    form: Form = "vector"
    cell_dtype: str = "int64"  # of a matrix

    @classmethod
    def of_classes(cls, values: dict[str, Any], dtype: str) -> Self:
        """In the order of their values, as scikit-learn expects."""
        names = sorted(values, key=values.__getitem__)
        return cls(names=names, values=[values[name] for name in names], dtype=dtype)

    @classmethod
    def as_text(cls, names: list[str]) -> Self:
        return cls(names=names, values=names, dtype="object")

    @classmethod
    def from_text(cls, names: list[str]) -> Self | None:
        """A file's labels as numbers or booleans, if each converts back to the same text: 007 is text."""
        if sorted(name.lower() for name in names) == ["false", "true"]:
            return cls.of_classes({name: name.lower() == "true" for name in names}, "bool")
        if not all(map(_NUMBER.fullmatch, names)):
            return None
        number = float if any("." in name for name in names) else int
        values = {name: number(name) for name in names}
        round_trips = all(name in (cell_text(value), str(value)) for name, value in values.items())
        distinct = len(set(values.values())) == len(names)
        return cls.of_classes(values, np.dtype(number).name) if round_trips and distinct else None

    def including(self, classes: list[str]) -> Self:
        """With those of `classes` that were never given, because only a taxonomy names them."""
        if not (more := set(classes).difference(self.names)):
            return self
        if self.dtype != "object":
            return self.from_text(classes) or self.as_text(classes)
        values = dict(zip(self.names, self.values, strict=True))
        return self.of_classes(values | {name: name for name in more}, self.dtype)

    @cached_property
    def classes(self) -> np.ndarray:
        return np.array(self.values, self.dtype)

    def places(self, names: Sequence[str]) -> np.ndarray:
        """Each name's column, or -1."""
        return positions(names, self._numbers)

    def values_of(self, names: Sequence[str]) -> np.ndarray:
        return self.classes[self.places(names)]

    def arranged(self, matrix: np.ndarray, classes: list[str]) -> np.ndarray:
        """Rows × `classes` as rows × `names`. A class that no training row had gets zeros."""
        places = self.places(classes)
        arranged = np.zeros((len(matrix), len(self.names)), matrix.dtype)
        arranged[:, places[places >= 0]] = matrix[:, places >= 0]
        return arranged

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return numbered(self.names)
