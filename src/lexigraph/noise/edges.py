"""Links and interactions that are dropped or rewired."""

import dataclasses
from typing import ClassVar

import numpy as np
from scipy.sparse import coo_array, csr_array, hstack, triu

from lexigraph.corpus import Corpus, Relation, numbered, positions
from lexigraph.noise.base import Noise
from lexigraph.parts import Share


class Edges(Noise, kind="noise/edges"):
    """Drops each pair with probability `rate`. A `rewired` share of those get a random end instead."""

    rate: Share | list[Share]
    rewired: Share

    level_setting: ClassVar[str] = "rate"

    def on_corpus(self, corpus: Corpus) -> Corpus:
        random, log = np.random.default_rng(self.seed), corpus.interactions
        return dataclasses.replace(
            corpus,
            links={name: self._links(links, corpus.ids, random) for name, links in corpus.links.items()},
            interactions=log
            and dataclasses.replace(log, matrix=self._perturbed(log.matrix.tocoo(), random).tocsr()),
        )

    def _links(self, links: Relation, ids: list[str], random: np.random.Generator) -> Relation:
        """Links within these rows are rewired within them, and links to other rows stay outside."""
        rows = numbered(ids)
        upper = triu(links.onto(rows))
        oriented = np.where(random.random(upper.nnz) < 0.5, upper.coords, upper.coords[::-1])
        among = self._perturbed(coo_array((upper.data, tuple(oriented)), upper.shape), random)
        outside = np.flatnonzero(positions(links.targets, rows) < 0)
        sides = [
            Relation.of_links(ids, among.row, among.col, among.data).matrix,
            self._perturbed(links.matrix[:, outside].tocoo(), random).tocsr(),
        ]
        targets = ids + [links.targets[target] for target in outside.tolist()]
        return Relation(matrix=csr_array(hstack(sides, format="csr")), targets=targets)

    def _perturbed(self, pairs: coo_array, random: np.random.Generator) -> coo_array:
        # One draw per pair, so that a higher rate includes a lower one's changes.
        hit, moved = random.random(pairs.nnz) < self.level, random.random(pairs.nnz) < self.rewired
        columns = np.where(hit, random.integers(pairs.shape[1], size=pairs.nnz, dtype=np.int32), pairs.col)
        kept = ~hit | moved
        return coo_array((pairs.data[kept], (pairs.row[kept], columns[kept])), pairs.shape)
