"""Made-up relations: links between products, and purchases after queries."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from lexigraph.core.errors import UserError
from lexigraph.corpus import Relation
from lexigraph.datasets.demo_text import swap_with_siblings, zipf

EdgeIndex = tuple[np.ndarray, np.ndarray]

WITHIN_TOPIC = 0.6  # share of links drawn inside a topic; misfiled rows leave about 55% inside a class
PAIRS_PER_BLOCK = 4_000_000  # pairs drawn at a time
BESTSELLERS = 5  # items bought after queries of every class


def link_count(rows: int, wanted: int | None) -> int:
    """`wanted`, or 10 a row. Every row needs a link, and drawing stalls on a nearly complete graph."""
    fewest = (rows + 1) // 2
    most = max(fewest, rows * (rows - 1) // 6)
    if wanted is None:
        return min(10 * rows, most)
    if not fewest <= wanted <= most:
        raise UserError(f"dataset.links={wanted} does not fit {rows} rows: choose from {fewest} to {most}.")
    return wanted


def draw_links(rng: Generator, topics: np.ndarray, classes: int, count: int) -> EdgeIndex:
    """Exactly `count` different pairs of rows, with every row in one."""
    rows = len(topics)
    by_topic = np.argsort(topics, kind="stable").astype(np.int32)
    # Each row is repeated by its popularity, which skews the degrees.
    weighted_rows = np.repeat(by_topic, np.ceil(rng.lognormal(0.5, 1, rows)).astype(int))
    bounds = np.searchsorted(topics[weighted_rows], np.arange(classes + 1))

    def any_rows(size: int) -> np.ndarray:
        return weighted_rows[rng.integers(len(weighted_rows), size=size)]

    def within_topic(size: int) -> EdgeIndex:
        source = any_rows(size)
        topic = topics[source]
        return source, weighted_rows[rng.integers(bounds[topic], bounds[topic + 1])]

    keys = _keys((by_topic[::2], np.roll(by_topic, -1)[::2]), rows)  # every row gets a link
    sizes = np.bincount(topics)
    max_within = int(sizes @ (sizes - 1)) // 4  # half of the pairs that share a topic
    keys = _grow(rng, keys, min(int(WITHIN_TOPIC * count), max_within), within_topic, rows)
    keys = _grow(rng, keys, count, lambda size: (any_rows(size), any_rows(size)), rows)
    return (keys // rows).astype(np.int32), (keys % rows).astype(np.int32)


def _keys(pairs: EdgeIndex, rows: int) -> np.ndarray:
    """One number for each unordered pair of different rows, sorted and without repeats."""
    low, high = np.minimum(*pairs), np.maximum(*pairs)
    keys = np.sort((low.astype(np.int64) * rows + high)[low != high])
    return keys[np.diff(keys, prepend=-1) > 0]


def _grow(
    rng: Generator, keys: np.ndarray, count: int, draw: Callable[[int], EdgeIndex], rows: int
) -> np.ndarray:
    """`keys` with new pairs from `draw` until there are `count`."""
    while (missing := count - len(keys)) > 0:
        new = _keys(draw(min(missing + missing // 2 + 1000, PAIRS_PER_BLOCK)), rows)
        new = new[keys.take(np.searchsorted(keys, new), mode="clip") != new]
        if len(new) > missing:
            new = np.delete(new, rng.choice(len(new), len(new) - missing, replace=False))
        keys = np.concatenate([keys, new])
        keys.sort(kind="stable")  # merges two sorted runs in one pass
    return keys


def draw_purchases(rng: Generator, topics: np.ndarray, classes: int) -> Relation:
    """How often each item was bought after each query. Every query has a purchase."""
    rows = len(topics)
    query = np.repeat(np.arange(rows, dtype=np.int32), rng.geometric(0.25, rows))
    size, items_per_class = len(query), max(2, rows // classes)
    topic = swap_with_siblings(rng, topics[query], classes, 0.4)
    item = BESTSELLERS + topic * items_per_class + zipf(rng, items_per_class, size, flat=5)
    item = np.where(rng.random(size) < 0.1, zipf(rng, BESTSELLERS, size), item)
    bought, column = np.unique(item, return_inverse=True)
    matrix = csr_array((np.ones(size, np.float32), (query, column.astype(np.int32))))
    return Relation(matrix=matrix, targets=[f"item{number}" for number in bought.tolist()])
