"""Which rows to label next.

Greedy facility location: each pick is the row that brings the most doubtful rows nearer to a label than they
are. With s the square root of a cosine, it maximises Σᵢ doubtᵢ · max(0, s(i, pick) - s(i, nearest label)).
Earlier picks count as labels, which spreads a batch out, and an odd row that is near no other gains little.
"""

import heapq

import numpy as np
from scipy.sparse import csr_array

from lexigraph.corpus import Corpus
from lexigraph.labelling.wording import labelled_rows, ngrams_of
from lexigraph.ops.neighbours import nearest_rows
from lexigraph.text.copies import BLANK, copy_keys

NEIGHBOURS = 50  # the picks that could help a row
POOL = 20_000  # distinct texts; a sample of this many stands for a larger table
LEAST_DOUBT = 1e-3  # so that a sure model's picks are still spread out


def label_next(corpus: Corpus, doubt: np.ndarray | None, count: int, seed: int) -> np.ndarray:
    """The numbers of up to `count` unlabelled rows, the one whose label would teach the most first.

    `doubt` has an entry for each row of the corpus, from 0 to 1. Those of labelled rows are not read.
    Without a model it is None. No pick is blank, or a copy of another pick or of a labelled row.
    """
    keys, random = copy_keys(corpus.texts), np.random.default_rng(seed)
    labelled = labelled_rows(corpus)
    rows = np.flatnonzero((keys != BLANK) & ~np.isin(keys, keys[labelled]))
    if not (count and len(rows)):
        return rows[:0]
    _, firsts, copies = np.unique(keys[rows], return_index=True, return_counts=True)
    pool = rows[firsts]
    weights = copies * (np.ones(len(pool)) if doubt is None else np.maximum(doubt[pool], LEAST_DOUBT))
    drawn, weights = _sample(weights, max(POOL, 2 * count), random)
    pool, known = pool[drawn], np.flatnonzero(labelled)

    _, ngrams = ngrams_of([corpus.texts[row] for row in [*pool.tolist(), *known.tolist()]])
    candidates, nearness = ngrams[: len(pool)], np.zeros(len(pool))
    if len(known):
        nearness = np.sqrt(nearest_rows(candidates, ngrams[len(pool) :], 1).sum(1))
    helped = csr_array(nearest_rows(candidates, candidates, NEIGHBOURS).T).sqrt()
    return pool[_greedy(helped, nearness, weights, count)]


def _sample(weights: np.ndarray, size: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Priority sampling: up to `size` places in a random order, and weights that make up for the others."""
    priorities = weights / (1 - random.random(len(weights)))
    order = np.argsort(-priorities)
    threshold = priorities[order[size]] if size < len(order) else 0
    return order[:size], np.maximum(weights[order[:size]], threshold)


def _greedy(helped: csr_array, nearness: np.ndarray, weights: np.ndarray, count: int) -> list[int]:
    """`helped` is picks × rows. Gains only fall, so a pick's last one bounds its next and few are redone."""

    def reach(pick: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(helped.indptr[pick], helped.indptr[pick + 1])
        return helped.indices[span], np.maximum(helped.data[span], nearness[helped.indices[span]])

    queue = [(-np.inf, pick) for pick in range(len(weights))]
    picks: list[int] = []
    while queue and len(picks) < count:
        _, pick = heapq.heappop(queue)
        rows, nearer = reach(pick)
        entry = -float(weights[rows] @ (nearer - nearness[rows])), pick
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
        else:
            picks.append(pick)
            nearness[rows] = nearer
    return picks
