"""Approximate nearest neighbours among sparse rows of length 1, in time that grows with the rows alone.

A row's heaviest terms each propose the stored rows in which they weigh most. The best of those proposals
then get their exact cosines.
"""

from scipy.sparse import csr_array

from lexigraph.ops.products import sampled_product, strongest, top_product

TERMS = 16  # of a row, that propose
POSTINGS = 64  # stored rows that a term proposes
SPARE = 6  # proposals beyond those asked for, since the exact cosines reorder them


def postings_of(stored: csr_array, limit: int = POSTINGS) -> csr_array:
    """Terms × stored rows: the inverted index."""
    return strongest(csr_array(stored.T), limit)


def nearest_rows(
    queries: csr_array, stored: csr_array, count: int, postings: csr_array | None = None
) -> csr_array:
    """Queries × stored rows: the cosines of up to `count` rows that share a term, largest first."""
    postings = postings_of(stored, max(POSTINGS, 2 * count)) if postings is None else postings
    found = top_product(strongest(queries, TERMS), postings, count + SPARE)
    cosines = sampled_product(queries, stored, found)
    return strongest(csr_array((cosines, found.indices, found.indptr), found.shape), count)
