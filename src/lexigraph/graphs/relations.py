"""All the side information that a dataset has, each relation kept apart."""

import dataclasses
import operator
from dataclasses import dataclass
from functools import reduce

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
        return _stacked(
            {
                name: graph.fit_cached(self._seen_by(name, documents), cache)
                for name, graph in self.graphs.items()
            }
        )

    def attach(self, documents: Documents) -> Layers | None:
        return _stacked(
            {name: graph.attach(self._seen_by(name, documents)) for name, graph in self.graphs.items()}
        )

    def rewire(self, documents: Documents, clean: Layers | None) -> Layers | None:
        layers: dict = clean.layers if clean else {}
        return _stacked(
            {
                name: graph.rewire(self._seen_by(name, documents), layers[name])
                for name, graph in self.graphs.items()
            }
        )

    def usable_pairs(self, corpus: Corpus) -> int:
        return sum(graph.usable_pairs(self._only(name, corpus)) for name, graph in self.graphs.items())

    def _seen_by(self, name: str, documents: Documents) -> Documents:
        return dataclasses.replace(documents, corpus=self._only(name, documents.corpus))

    def _only(self, name: str, corpus: Corpus) -> Corpus:
        if len(self.names) < 2:
            return corpus
        if corpus.links.keys() - set(self.names):
            raise UserError(
                f"The model knows the relations {', '.join(self.names)}. Say which the links belong to: "
                f"--edges {self.names[0]}=FILE, or a mapping from the name."
            )
        return dataclasses.replace(
            corpus, links={key: links for key, links in corpus.links.items() if key == name}
        )


def _stacked(layers: dict[str, Adjacency | Attachment]) -> Layers | None:
    return Layers(layers) if layers else None
