"""Rows joined by the items they have in common: the ST-GCN paper's query graph."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.sparse import csr_array, vstack

from lexigraph.core.console import progress
from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import Corpus, numbered
from lexigraph.graphs.base import Adjacency, RowGraph
from lexigraph.ops.blocks import even_spans
from lexigraph.parts import Count, fitted
from lexigraph.stages import Documents

PAIRS_PER_BLOCK = 4_000_000


class Interactions(RowGraph, kind="graph/interactions"):
    """A_ij counts the distinct items that rows i and j share, within two bounds.

    An item links only the `rows_per_item` rows that have it most often, and a row picks its
    `neighbours` heaviest links. A link stays if either end picks it. With `weighting=discounted`,
    an item that n rows share counts 1 / (n - 1).
    """

    weighting: Literal["count", "discounted"]
    rows_per_item: Count
    neighbours: Count

    items: list[str] = fitted()
    holders: csr_array = fitted()  # items × stored rows: what sharing the item adds to a link

    @cached_property
    def _items(self) -> dict[str, int]:
        return numbered(self.items)

    def reads(self, documents: Documents) -> Any:
        return documents.corpus.interactions

    def connect(self, documents: Documents, cache: Cache) -> csr_array:
        weights = self._join(documents)
        if not weights.nnz:
            raise UserError("No two rows share an item in the interactions. Check the item column.")
        return weights

    def reconnect(self, documents: Documents, clean: Adjacency) -> csr_array:
        return self.unfitted()._join(documents)

    def reach(self, documents: Documents) -> csr_array:
        return self._top_links(documents, stored=False)

    def usable_pairs(self, corpus: Corpus) -> int:
        return corpus.interactions.onto(self._items).nnz if corpus.interactions else 0

    def _join(self, documents: Documents) -> csr_array:
        log = documents.corpus.interactions
        if log is None:
            raise UserError("graph=interactions needs a log of (id, item). Give dataset.interactions=.")
        by_item = csr_array(log.matrix.T)
        n_rows = np.diff(by_item.indptr)
        weights = 1 / np.maximum(n_rows - 1, 1) if self.weighting == "discounted" else np.ones(len(n_rows))
        self.items, self.holders = log.targets, _strongest(by_item, self.rows_per_item)
        self.holders.data = np.repeat(weights.astype(np.float32), np.diff(self.holders.indptr))
        links = self._top_links(documents, stored=True)
        return links.maximum(links.T)

    def _top_links(self, documents: Documents, stored: bool) -> csr_array:
        log = documents.corpus.interactions
        if log is None:
            return csr_array((len(documents.corpus), self.holders.shape[1]), dtype=np.float32)
        incidence = log.onto(self._items).sign()
        spans, blocks = even_spans(incidence @ np.diff(self.holders.indptr), PAIRS_PER_BLOCK), []
        for rows in progress(spans, "Joining rows", unit=" blocks"):
            shared = incidence[rows] @ self.holders
            if stored:
                shared.data[shared.indices == rows.start + shared.tocoo().row] = 0
                shared.eliminate_zeros()
            blocks.append(_strongest(shared, self.neighbours))
        return vstack(blocks, format="csr")


def _strongest(matrix: csr_array, limit: int) -> csr_array:
    """Ties go by column, so no row depends on another."""
    from lexigraph.ops.products import strongest  # imports Numba

    return strongest(matrix, limit).sorted_indices()
