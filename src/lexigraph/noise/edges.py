"""Links and interactions that are lost, or lead to the wrong place."""

import dataclasses
from typing import ClassVar

import numpy as np
from scipy.sparse import coo_array, csr_array, hstack, triu

from lexigraph.corpus import Corpus, Relation, numbered, positions
from lexigraph.noise.base import Noise
from lexigraph.parts import Share


class Edges(Noise, kind="noise/edges"):
    """Each pair is hit with probability `rate`. A `rewired` share of those get a random end; the rest go."""

    rate: Share | list[Share]
    rewired: Share

    level_setting: ClassVar[str] = "rate"

    def on_corpus(self, corpus: Corpus) -> Corpus:
        random, log = np.random.default_rng(self.seed), corpus.interactions
        return dataclasses.replace(
            corpus,
            links={name: self._links(links, corpus.ids, random) for name, links in corpus.links.items()},
            interactions=log
            and dataclasses.replace(log, matrix=self._damaged(log.matrix.tocoo(), random).tocsr()),
        )

    def _links(self, links: Relation, ids: list[str], random: np.random.Generator) -> Relation:
        """Links among these rows stay among them, and links out of them, as new rows have, still lead out."""
        rows = numbered(ids)
        once = triu(links.onto(rows))
        either_way = np.where(random.random(once.nnz) < 0.5, once.coords, once.coords[::-1])
        among = self._damaged(coo_array((once.data, tuple(either_way)), once.shape), random)
        outside = np.flatnonzero(positions(links.targets, rows) < 0)
        sides = [
            Relation.of_links(ids, among.row, among.col, among.data).matrix,
            self._damaged(links.matrix[:, outside].tocoo(), random).tocsr(),
        ]
        targets = ids + [links.targets[target] for target in outside.tolist()]
        return Relation(matrix=csr_array(hstack(sides, format="csr")), targets=targets)

    def _damaged(self, pairs: coo_array, random: np.random.Generator) -> coo_array:
        # Every pair draws, so that a higher rate keeps the damage of a lower one.
        hit, moved = random.random(pairs.nnz) < self.level, random.random(pairs.nnz) < self.rewired
        columns = np.where(hit, random.integers(pairs.shape[1], size=pairs.nnz, dtype=np.int32), pairs.col)
        kept = ~hit | moved
        return coo_array((pairs.data[kept], (pairs.row[kept], columns[kept])), pairs.shape)
