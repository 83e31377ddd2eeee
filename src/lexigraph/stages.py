"""What features and graphs have in common: they are fitted to documents, through the cache."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from lexigraph.corpus import Corpus
from lexigraph.parts import Part
from lexigraph.storage.cache import Cache
from lexigraph.text.tokens import Tokens


@dataclass(frozen=True)
class Documents:
    """A corpus without its labels, its tokens, and how many classes there are."""

    corpus: Corpus
    tokens: Tokens
    classes: int


class Stage(Part):
    def reads(self, documents: Documents) -> Any:
        """All that `fit` depends on, which keys the cache. None for a stage too quick to be worth caching."""
        return documents.tokens

    def fit(self, documents: Documents, cache: Cache) -> Any:
        """Learns from `documents` and returns the output for them. `cache` is for the stages it mounts."""
        raise NotImplementedError

    def announce(self) -> None:
        """Logs the caps that fitting reached. It is called when the cache had the result, too."""

    def fit_cached(self, documents: Documents, cache: Cache) -> Any:
        content, fit = self.reads(documents), partial(self.fit, documents, cache)
        output = fit() if content is None else cache.fit(self, content, fit)
        self.announce()
        return output


@dataclass(frozen=True)
class Inputs:
    """What a learner sees: documents, and the features and graph made from them."""

    documents: Documents
    features: Any = None
    graph: Any = None

    def __len__(self) -> int:
        return len(self.documents.corpus)
