"""What features and graphs have in common: they are fitted to documents, through the cache."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeAlias, TypeVar

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import Corpus
from lexigraph.parts import Part
from lexigraph.text.copies import copy_keys
from lexigraph.text.tokens import Tokens

if TYPE_CHECKING:
    from lexigraph.core.task import Task


@dataclass(frozen=True)
class Documents:
    """A corpus without its labels, its tokens, and how many classes there are."""

    corpus: Corpus
    tokens: Tokens
    classes: int
    new: bool = False  # the rows were not there when the stages were fitted
    # A block for each extra column in use: float32, not negative, in rows of length 1 or empty.
    columns: dict[str, csr_array] = field(default_factory=dict)

    @cached_property
    def keys(self) -> np.ndarray:
        """A number for each text, which its copies share."""
        return copy_keys(self.corpus.texts)


class Stage(Part):
    def reads(self, documents: Documents) -> Any:
        """All that `fit` depends on, which keys the cache. None for a stage too quick to be worth caching."""
        return documents.tokens

    def fit(self, documents: Documents, cache: Cache) -> Any:
        """Learns from `documents` and returns the output for them. `cache` is for the stages it mounts."""
        raise NotImplementedError

    def announce(self) -> None:
        """Logs the caps that fitting reached. It is called when the cache had the result, too."""

    def write_outputs(self, folder: Path, results: "Results") -> None:
        """Adds any files of its own to the run's folder."""

    def fit_cached(self, documents: Documents, cache: Cache) -> Any:
        content, fit = self.reads(documents), partial(self.fit, documents, cache)
        output = fit() if content is None else cache.fit(self, content, fit)
        self.announce()
        return output


Matrix: TypeAlias = np.ndarray | csr_array  # rows × columns, float32


class FeatureRows(Protocol):
    """What a feature stage gives: a matrix, or sequences."""

    @property
    def shape(self) -> tuple[int, ...]: ...


class GraphRows(Protocol):
    """What a graph stage gives."""

    @property
    def matrix(self) -> csr_array: ...


F = TypeVar("F", bound=FeatureRows | None, covariant=True)
G = TypeVar("G", bound=GraphRows | None, covariant=True)


@dataclass(frozen=True)
class Inputs(Generic[F, G]):
    """What a learner sees: documents, and the features and graph made from them.

    A model states what it reads, as in `Inputs[Matrix, Adjacency]`. Its YAML's `takes` makes sure of it.
    """

    documents: Documents
    features: F
    graph: G

    def __len__(self) -> int:
        return len(self.documents.corpus)


@dataclass(frozen=True)
class Results:
    """A scored fit, for the parts that write files of their own into a run's folder."""

    documents: Documents
    task: "Task"
    train_labels: list[str]  # for each document; "" outside the training rows
    predictions: dict[str, np.ndarray]  # columns, for the rows whose labels may be looked at
