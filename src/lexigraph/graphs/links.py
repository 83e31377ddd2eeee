"""The dataset's own links as a graph."""

import operator
from functools import cached_property, reduce

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import Corpus, numbered
from lexigraph.graphs.base import Adjacency, Attachment, RowGraph
from lexigraph.graphs.clashes import StoredTexts
from lexigraph.parts import fitted
from lexigraph.stages import Documents


class Links(RowGraph, kind="graph/links"):
    """Where a dataset has several relations, their weights add up."""

    ids: list[str] = fitted()
    texts: StoredTexts = fitted(default_factory=StoredTexts)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return numbered(self.ids)

    def reads(self, documents: Documents) -> None:
        return None

    def connect(self, documents: Documents, cache: Cache) -> csr_array:
        self.ids, self.texts = documents.corpus.ids, StoredTexts.of(documents.corpus.texts)
        weights = self.reach(documents)
        if not weights.nnz:
            raise UserError(
                "The dataset has no links between its rows, and this model needs some. Give it links "
                "(dataset.edges= for a table), link similar texts with graph=knn, or use model=linear_svm."
            )
        return weights

    def attach(self, documents: Documents) -> Attachment:
        self.texts.check_ids(documents.corpus, self._rows)
        return super().attach(documents)

    def reconnect(self, documents: Documents, clean: Adjacency) -> csr_array:
        return self.reach(documents)

    def reach(self, documents: Documents) -> csr_array:
        relations = [relation.onto(self._rows) for relation in documents.corpus.links.values()]
        if not relations:
            return csr_array((len(documents.corpus), len(self.ids)), dtype=np.float32)
        return reduce(operator.add, relations)

    def usable_pairs(self, corpus: Corpus) -> int:
        return sum(relation.onto(self._rows).nnz for relation in corpus.links.values())
