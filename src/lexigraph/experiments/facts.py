"""Figures that describe a dataset."""

import dataclasses
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.storage.archive import fingerprint
from lexigraph.corpus import Corpus, classes_of, numbered, positions
from lexigraph.experiments.splits import NAMES, UNLABELLED, Split
from lexigraph.stages import Inputs
from lexigraph.text.lost import lost_rows


def corpus_facts(corpus: Corpus, split: Split) -> dict[str, Any]:
    facts = {
        "fingerprint": fingerprint(dataclasses.replace(corpus, notes=[])),  # notes name files, which may move
        "synthetic": corpus.synthetic,
        "label_separator": corpus.label_separator,
        "rows": len(corpus),
        "classes": len(classes_of(corpus.labels or [], corpus.label_separator)),
    }
    facts |= {name: len(split.rows(name)) for name in (*NAMES, UNLABELLED)}
    if relations := [relation.matrix for relation in corpus.links.values()]:
        facts |= _link_facts(sum(relations[1:], relations[0]), corpus, split)
    return facts


def input_facts(inputs: Inputs, corpus: Corpus, split: Split) -> dict[str, Any]:
    """What is known once the texts have been tokenised and the graph built."""
    tokens = inputs.documents.tokens
    facts: dict[str, Any] = {"vocabulary": len(tokens.words), "mean_words": len(tokens.ids) / len(tokens)}
    facts |= lost_rows(inputs.documents.corpus.texts, tokens)
    if inputs.graph is not None:
        matrix = inputs.graph.matrix
        facts |= {"graph_nodes": int(matrix.shape[1]), "graph_edges": _edges(matrix)}
        if not corpus.links and matrix.shape == (len(corpus), len(corpus)):
            facts |= _link_facts(matrix, corpus, split)
    return facts


def _edges(matrix: csr_array) -> int:
    return int(matrix.nnz - np.count_nonzero(matrix.diagonal())) // 2


def _link_facts(matrix: csr_array, corpus: Corpus, split: Split) -> dict[str, Any]:
    """`homophily` is the share of links between training rows that join equal labels."""
    labels = corpus.labels or []
    classes = np.where(split.names == "train", positions(labels, numbered(sorted(set(labels)))), -1)
    looped = matrix.diagonal() != 0
    left, right = np.repeat(classes, np.diff(matrix.indptr)), classes[matrix.indices]
    loops = np.count_nonzero(looped & (classes >= 0))
    known = np.count_nonzero((left >= 0) & (right >= 0)) - loops
    equal = np.count_nonzero((left >= 0) & (left == right)) - loops
    return {
        "edges": _edges(matrix),
        "isolated": int(np.count_nonzero(np.diff(matrix.indptr) == looped)),
        "homophily": float(equal / known) if known else None,
    }
