"""Views: the matrices that sources read, a row for each text. None of them depends on a label."""

import operator
from functools import reduce
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, hstack

from lexigraph.features.ngrams import Ngrams
from lexigraph.graphs.base import Adjacency
from lexigraph.graphs.relations import Layers
from lexigraph.ops.products import sampled_product, top_product
from lexigraph.ops.rows import row_shares, unit_rows
from lexigraph.stages import Inputs

Views = dict[tuple[str | None, str], Any]  # by relation (None for the text itself) and name

ROW = "row"  # the view of the n-grams and the extra columns
COLUMN = "column"  # one extra column's view is `column:NAME`
TEXT_VIEWS, LINK_VIEWS = (ROW, "ngrams", "pairs", "dense"), ("shares", "likeness", "context")

COLUMN_WEIGHT = 0.4
NEIGHBOURS_WORDS = 64  # kept for each row
NEIGHBOURS_WEIGHT = 0.7


def views_of(
    inputs: Inputs,
    stage: Ngrams,
    ngrams: csr_array,
    relations: list[str],
    stored_words: csr_array | None = None,
) -> Views:
    """`ngrams` is the stage's output for the inputs. Without `stored_words`, they link to each other."""
    pairs = stage.leading(ngrams, 2)
    views: Views = {(None, ROW): ngrams, (None, "ngrams"): ngrams, (None, "pairs"): pairs}
    if columns := inputs.documents.columns:
        views[None, ROW] = hstack(
            [ngrams, *(COLUMN_WEIGHT * block for block in columns.values())], format="csr"
        )
        views |= {(None, f"{COLUMN}:{name}"): block for name, block in columns.items()}
    if inputs.features is not None and inputs.features.shape[1]:
        views[None, "dense"] = inputs.features
    if relations:
        words, links = stage.leading(pairs, 1), relations_of(inputs.graph)
        for relation in relations:
            made = link_views(links[relation], words, pairs, words if stored_words is None else stored_words)
            views |= {(relation, name): view for name, view in made.items()}
    return views


def rows_of(views: Views, rows: np.ndarray) -> Views:
    taken = {id(view): view[rows] for view in {id(view): view for view in views.values()}.values()}
    return {key: taken[id(view)] for key, view in views.items()}  # two names may share a matrix


def link_shares(views: Views) -> csr_array:
    """Rows × stored rows, over all relations."""
    return reduce(operator.add, (view for (_, name), view in views.items() if name == "shares"))


def degrees(views: Views) -> torch.Tensor:
    """Rows × relations: how many links."""
    counts = [np.diff(view.indptr) for (_, name), view in views.items() if name == "shares"]
    return torch.from_numpy(
        np.array(counts, np.float32).reshape(len(counts), views[None, "ngrams"].shape[0]).T
    )


def relations_of(graph: Any) -> dict[str, csr_array]:
    """Each relation's Â without self-loops, rows × stored rows."""
    layers = graph.layers if isinstance(graph, Layers) else {} if graph is None else {"links": graph}
    return {
        name: _without_diagonal(layer.matrix) if isinstance(layer, Adjacency) else layer.matrix
        for name, layer in layers.items()
    }


def link_views(
    links: csr_array, words: csr_array, pairs: csr_array, stored_words: csr_array
) -> dict[str, Any]:
    """The views of one relation.

    shares: each neighbour's part in the row's links.
    likeness: for each link, (cosine of the two texts + 0.03)², so that unlike texts still count a little.
    context: the row's words and pairs, beside its neighbours' mean words.
    """
    shares, cosines = row_shares(links), sampled_product(words, stored_words, links)
    likeness = csr_array(((cosines + 0.03) ** 2, links.indices, links.indptr), links.shape)
    around = unit_rows(top_product(shares, stored_words, NEIGHBOURS_WORDS))
    context = hstack([pairs, NEIGHBOURS_WEIGHT * around], format="csr")
    return {"shares": shares, "likeness": likeness, "context": context}


def _without_diagonal(matrix: csr_array) -> csr_array:
    matrix = matrix.copy()
    matrix.setdiag(0)
    matrix.eliminate_zeros()
    return matrix
