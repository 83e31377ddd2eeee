"""All the side information that a dataset has, each relation kept apart."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from scipy.sparse import csr_array

from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import Corpus, numbered
from lexigraph.graphs.base import Adjacency, Attachment, Graph, RowGraph
from lexigraph.graphs.interactions import Interactions
from lexigraph.graphs.links import Links
from lexigraph.parts import fitted
from lexigraph.stages import Documents


@dataclass(frozen=True)
class Layers:
    """The output of each relation's graph, by the relation's name."""

    layers: dict[str, Adjacency | Attachment]

    @property
    def matrix(self) -> csr_array:
        return reduce(operator.add, (layer.matrix for layer in self.layers.values()))


class Relations(Graph, kind="graph/relations"):
    """A graph for each relation that has links, and one for the interactions.

    With neither, the output is None. Where training had one relation, new rows' links need no name.
    """

    interactions: Interactions

    names: list[str] = fitted()
    graphs: dict[str, RowGraph] = fitted()

    def reads(self, documents: Documents) -> None:
        return None

    def fit(self, documents: Documents, cache: Cache) -> Layers | None:
        corpus, rows = documents.corpus, numbered(documents.corpus.ids)
        self.names = list(corpus.links)
        self.graphs = {name: Links() for name, links in corpus.links.items() if links.onto(rows).nnz}
        if corpus.interactions is not None:
            self.graphs["shared items"] = self.interactions
        return self._layers(documents, lambda name, own: self.graphs[name].fit_cached(own, cache))

    def attach(self, documents: Documents) -> Layers | None:
        return self._layers(documents, lambda name, own: self.graphs[name].attach(own))

    def rewire(self, documents: Documents, clean: Layers | None) -> Layers | None:
        layers: dict = clean.layers if clean else {}
        return self._layers(documents, lambda name, own: self.graphs[name].rewire(own, layers[name]))

    def usable_pairs(self, corpus: Corpus) -> int:
        return sum(graph.usable_pairs(self._corpus_for(name, corpus)) for name, graph in self.graphs.items())

    def _layers(self, documents: Documents, output: Callable[[str, Documents], Any]) -> Layers | None:
        """Each graph's `output`, given the documents with its own relation only."""
        corpora = {name: self._corpus_for(name, documents.corpus) for name in self.graphs}
        layers = {name: output(name, replace(documents, corpus=corpus)) for name, corpus in corpora.items()}
        return Layers(layers) if layers else None

    def _corpus_for(self, name: str, corpus: Corpus) -> Corpus:
        if len(self.names) < 2:
            return corpus
        if corpus.links.keys() - set(self.names):
            raise UserError(
                f"The model knows the relations {', '.join(self.names)}. Say which the links belong to: "
                f"--edges {self.names[0]}=FILE, or a mapping from the name."
            )
        return replace(corpus, links={key: links for key, links in corpus.links.items() if key == name})
