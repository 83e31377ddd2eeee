"""Public tables, with most of their labels hidden, as users have them."""

import dataclasses
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from lexigraph.corpus import Corpus
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.compose import compose_settings

FILES = {
    "Beauty": "amazon2014_beauty/nodes.tsv.gz",
    "instacart": "instacart/nodes.tsv.gz",
    "banking77": "banking77/banking77.tsv.gz",
    "pricerunner": "pricerunner/pricerunner.tsv.gz",
    "uhtt": "uhtt/uhtt.parquet",
    "SearchSnippets": "searchsnippets/searchsnippets.tsv.gz",
    "TREC": "trec/trec.tsv.gz",
}
GRID = list(FILES)[:5]
FIVE_A_CLASS = "five a class"
SLICE = 12_000  # rows of a table that is larger, or has no links to keep
UNLABELLED = 3000


@cache
def whole(data: Path, name: str) -> Corpus:
    edges = [f"dataset.edges={data}/amazon2014_beauty/edges.tsv.gz"] * (name == "Beauty")
    return wiring.dataset(
        compose_settings(["dataset=table", f"dataset.path={data / FILES[name]}", *edges])
    ).read()


def partly_labelled(
    data: Path, name: str, labels: int | str, copies: bool, seed: int
) -> tuple[Corpus, np.ndarray]:
    """The table, and every row's true label. It has no published test row."""
    corpus, random = whole(data, name), np.random.default_rng(seed)
    rows = random.permutation(np.flatnonzero(np.array(corpus.splits or [""] * len(corpus)) != "test"))
    rows = rows if corpus.links else rows[:SLICE]
    truth = pd.Series(np.array(corpus.labels, object)[rows])
    known = truth.groupby(truth).cumcount() < 5 if labels == FIVE_A_CLASS else truth.index < labels
    labelled, others = rows[known], rows[~known][: None if corpus.links else UNLABELLED]
    if copies:  # each labelled row three times, and a tenth of them once more without a label
        labelled, others = np.tile(labelled, 3), np.concatenate([others, labelled[::10]])
    table = corpus.take(np.concatenate([labelled, others]))
    turns = pd.Series(table.ids).groupby(table.ids).cumcount()
    ids = [f"{name} {turn}" if turn else name for name, turn in zip(table.ids, turns, strict=True)]
    given = [*table.labels[: len(labelled)], *[""] * len(others)]
    links = {
        name: dataclasses.replace(
            relation, matrix=(relation.matrix * (turns == 0).to_numpy()[:, None]).tocsr()
        )
        for name, relation in table.links.items()
    }
    for relation in links.values():  # a copy has no links
        relation.matrix.eliminate_zeros()
    return dataclasses.replace(table, ids=ids, labels=given, splits=None, links=links), np.array(
        table.labels, object
    )
