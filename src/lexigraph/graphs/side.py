"""Whichever side information the dataset has."""

from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import Corpus
from lexigraph.graphs.base import Adjacency, Attachment, Graph
from lexigraph.graphs.interactions import Interactions
from lexigraph.graphs.links import Links
from lexigraph.parts import fitted
from lexigraph.stages import Documents


class Side(Graph, kind="graph/side"):
    """The links if there are any, else the interactions."""

    interactions: Interactions

    links: Links | None = fitted()

    @property
    def _chosen(self) -> Graph:
        return self.links or self.interactions

    def reads(self, documents: Documents) -> None:
        return None

    def fit(self, documents: Documents, cache: Cache) -> Adjacency:
        corpus = documents.corpus
        linked = any(relation.matrix.nnz for relation in corpus.links.values())
        self.links = Links() if linked or corpus.interactions is None else None
        return self._chosen.fit_cached(documents, cache)

    def attach(self, documents: Documents) -> Attachment:
        return self._chosen.attach(documents)

    def rewire(self, documents: Documents, clean: Adjacency) -> Adjacency:
        return self._chosen.rewire(documents, clean)

    def usable_pairs(self, corpus: Corpus) -> int:
        return self._chosen.usable_pairs(corpus)
