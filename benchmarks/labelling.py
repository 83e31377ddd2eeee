"""The figures of docs/labelling.md: python -m benchmarks.labelling CHECK OVERRIDES... [seed=0,1,2]

The table is the dataset's training and validation rows, 10,000 at most, with most labels hidden.
Its test rows are only ever scored.
"""

import dataclasses
import sys
import time
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from lexigraph.core.scores import Scores
from lexigraph.corpus import Corpus
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.compose import compose_settings
from lexigraph.experiments.evaluation import Evaluation, evaluate
from lexigraph.experiments.splits import split_corpus
from lexigraph.inference import explain
from lexigraph.labelling.choosing import label_next
from lexigraph.labelling.groups import unfamiliar_groups
from lexigraph.labelling.growth import growth

Figures = Iterator[tuple[str, float]]

ROWS = 10_000
START, BATCH = 400, 200


class Table:
    """Its rows are in a random order, so the first ones are a random draw."""

    def __init__(self, overrides: list[str], seed: int) -> None:
        self.seed = seed
        self.settings = compose_settings(
            ["model=auto", *overrides, "split.shares=[0.9,0.1,0]", f"seed={seed}"]
        )
        dataset = wiring.dataset(self.settings)
        dataset.files()
        whole = dataset.read()
        split, random = split_corpus(whole, [0.7, 0.1, 0.2], seed), np.random.default_rng(seed)
        self.test = whole.take(split.rows("test"))
        rows = random.permutation(split.rows("train", "val"))[:ROWS]
        self.corpus = dataclasses.replace(whole.take(rows), splits=None)
        self.labels = np.array(self.corpus.labels, object)

    def showing(self, rows: np.ndarray) -> Corpus:
        shown = np.isin(np.arange(len(self.corpus)), rows)
        return dataclasses.replace(self.corpus, labels=np.where(shown, self.labels, "").tolist())

    def fit(self, rows: np.ndarray) -> Evaluation:
        return evaluate(self.settings, self.showing(rows))

    def accuracy(self, fit: Evaluation) -> float:
        decided = fit.pipeline.task.decide(Scores.joined(fit.pipeline.new_probabilities(self.test)))
        return 100 * fit.pipeline.task.score(self.test.labels or [], decided["predicted"])["accuracy"]


def choosing(table: Table) -> Figures:
    """Points gained by two rounds of chosen rows, and by as many random ones (the mean of two draws)."""
    rows = np.arange(START)
    start = table.accuracy(fit := table.fit(rows))
    draws = [np.r_[rows, START + 2 * BATCH * draw + np.arange(2 * BATCH)] for draw in range(2)]
    for _ in range(2):
        best, second = fit.answer(np.arange(len(table.corpus))).probabilities.ranked(2)[1].T
        rows = np.r_[rows, label_next(table.showing(rows), 1 - (best - second), BATCH, table.seed)]
        fit = table.fit(rows)
    yield "accuracy at the start", start
    yield "gain of random rows", np.mean([table.accuracy(table.fit(draw)) for draw in draws]) - start
    yield "gain of chosen rows", table.accuracy(fit) - start


def first_batch(table: Table) -> Figures:
    yield "accuracy with random rows", table.accuracy(table.fit(np.arange(BATCH)))
    chosen = label_next(table.showing(np.arange(0)), None, BATCH, table.seed)
    yield "accuracy with chosen rows", table.accuracy(table.fit(chosen))


def groups(table: Table) -> Figures:
    """Half of the rows are labelled, but none of five classes, drawn from the 50 largest."""
    largest = [label for label, _ in Counter(table.labels).most_common(50)]
    gone = np.random.default_rng(table.seed).choice(largest, 5, replace=False)
    missing, half = np.isin(table.labels, gone), np.arange(len(table.corpus) // 2)

    def found(rows: np.ndarray) -> list[np.ndarray]:
        fit = table.fit(rows)
        answer = fit.answer(np.arange(len(table.corpus)))
        confidence = fit.pipeline.task.decide(answer.probabilities)["confidence"]
        return [group.rows for group in unfamiliar_groups(fit.corpus, answer.unfamiliar, confidence)]

    each = found(half[~missing[half]])
    grouped = np.concatenate([half[:0], *each])
    with_group = [any(np.mean(table.labels[rows] == label) > 0.5 for rows in each) for label in gone]
    yield "missing classes with a group, %", 100 * np.mean(with_group)
    yield "their rows that are grouped, %", 100 * missing[grouped].sum() / missing.sum()
    yield "grouped rows that are theirs, %", 100 * missing[grouped].mean() if len(grouped) else np.nan
    yield "groups with no class missing", len(found(half))


def curve(table: Table) -> Figures:
    """The forecast for twice the labels, from the true accuracy, against a fit with twice the labels."""

    def forecast(rows: np.ndarray, accuracy: float) -> float:
        grown = growth(table.showing(rows), accuracy / 100, table.seed)
        return 100 * grown.doubling_gain if grown else np.nan

    draws = [np.arange(size) for size in (200, 400, 800, 1600, 3200, 6400) if size <= len(table.corpus)]
    true = [table.accuracy(table.fit(rows)) for rows in draws]
    yield "gain of a doubling", np.diff(true).mean()
    yield "error of its forecast", np.abs([*map(forecast, draws[:-1], true)] - np.diff(true)).mean()
    chosen = label_next(table.showing(np.arange(0)), None, START, table.seed)
    doubled = np.r_[chosen, np.setdiff1d(np.arange(2 * START), chosen)[:START]]
    before, after = (table.accuracy(table.fit(rows)) for rows in (chosen, doubled))
    yield "gain after chosen rows", after - before
    yield "its forecast", forecast(chosen, before)


def words(table: Table) -> Figures:
    """How often the strongest word of a full explanation is among the telling words, on 1,000 test rows."""
    pipeline = table.fit(np.arange(len(table.corpus) // 2)).pipeline
    rows = table.test.take(np.arange(min(len(table.test), 1000)))
    probabilities = Scores.joined(pipeline.new_probabilities(rows))
    full = [cell.partition(" (")[0] for cell in explain.explanations(pipeline, rows, probabilities)["words"]]
    usual = explain.TELLING_WORK
    for case, work in {"large table": 0, "usual": usual}.items():
        explain.TELLING_WORK, start = work, time.process_time()
        quick = [cell.split(", ") for cell in explain.telling_words(pipeline, rows, probabilities)]
        yield f"{case}: CPU seconds", time.process_time() - start
        yield f"{case}: first, %", 100 * np.mean([a == b[0] for a, b in zip(full, quick, strict=True)])
        yield f"{case}: listed, %", 100 * np.mean([a in b for a, b in zip(full, quick, strict=True)])


if __name__ == "__main__":
    check = {check.__name__: check for check in (choosing, first_batch, groups, curve, words)}[sys.argv[1]]
    overrides = [word for word in sys.argv[2:] if not word.startswith("seed=")]
    seeds = next((word[5:].split(",") for word in sys.argv if word.startswith("seed=")), ["0"])
    figures = pd.DataFrame([dict(check(Table(overrides, int(seed)))) for seed in seeds])
    print(figures.agg(["mean", "std"]).T.to_string(float_format="{:.2f}".format))
