"""Whether scores, confidence and targets hold: python -m benchmarks.trust DATA [grid|shifts] [SEEDS]

DATA is the folder of the public tables that `trust_tables.FILES` names. SEEDS is such as 0,1,2,3,4.
"""

import argparse
import dataclasses
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.trust_tables import FIVE_A_CLASS, GRID, partly_labelled, whole
from lexigraph.corpus import Corpus
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.compose import compose_settings
from lexigraph.experiments.evaluation import Evaluation, evaluate
from lexigraph.experiments.scoring import TARGETS
from lexigraph.inference.answers import Answerer
from lexigraph.pipeline import Pipeline
from lexigraph.reporting.report.coverage import calibration, coverage_curve

LABELS = (FIVE_A_CLASS, 300, 1000, 5000)
CHECKED = (0.9, 0.95)


def fitted(corpus: Corpus, seed: int, *options: str) -> Evaluation:
    return evaluate(compose_settings(["cache_dir=null", f"seed={seed}", *options]), corpus)


def figures(evaluation: Evaluation, truth: np.ndarray) -> dict[str, float]:
    """Of the unlabelled rows, as the run predicts them."""
    rows, predictions = evaluation.split.rows("unlabelled"), evaluation.predictions
    right = predictions.predicted[rows] == truth[rows]
    scored = pd.DataFrame({"confidence": predictions.confidence[rows], "right": right})
    estimate, low, high = (
        evaluation.metrics[f"unlabelled/expected_accuracy{end}"] for end in ("", "_low", "_high")
    )
    found = {
        "accuracy": right.mean(),
        "gap": estimate - right.mean(),
        "calibration error": calibration(scored)[1],
        "in interval": low <= right.mean() <= high,
        "width": high - low,
    }
    curve = coverage_curve(scored)
    for target in CHECKED:
        accepted = predictions.accepted[rows, TARGETS.index(target)]
        found |= {
            f"accepted {target}": accepted.mean(),
            f"right {target}": right[accepted].mean() if accepted.any() else np.nan,
            f"hindsight {target}": curve["coverage"][curve["accuracy"] >= target].to_numpy().max(initial=0),
        }
    return found


def grid(data: Path, seeds: list[int]) -> Iterator[dict[str, Any]]:
    for seed, labels, name, copies in product(seeds, LABELS, GRID, (False, True)):
        corpus, truth = partly_labelled(data, name, labels, copies, seed)
        evaluation, cell = (
            fitted(corpus, seed),
            {"table": name, "labels": labels, "copies": copies, "seed": seed},
        )
        yield cell | {"refit": False} | figures(evaluation, truth)
        evaluation.refit()
        yield cell | {"refit": True} | figures(evaluation, truth)


def grid_tables(runs: pd.DataFrame) -> str:
    """A cell is a table, a number of labels, copies or none, and a refit or none."""
    runs = runs.assign(labels=runs["labels"].astype(str), error=runs["gap"].abs())
    keys = ["table", "labels"]
    cells = runs.groupby([*keys, "copies", "refit"], sort=False)[["gap", "calibration error"]].mean()
    worst = cells.groupby(keys, sort=False).agg(lambda each: each.iloc[each.abs().argmax()])
    targets = pd.concat(
        runs[keys].assign(
            target=target,
            kept=~(runs[f"right {target}"] < target - 0.02),
            accepted=runs[f"accepted {target}"],
            hindsight=runs[f"hindsight {target}"],
        )
        for target in CHECKED
    )

    def summary(by: Any) -> pd.DataFrame:
        of_runs = (
            runs.assign(all="all")
            .groupby(by, sort=False)[["accuracy", "error", "in interval", "width"]]
            .mean()
        )
        of_targets = (
            targets.assign(all="all").groupby(by, sort=False)[["kept", "accepted", "hindsight"]].mean()
        )
        return of_runs.join(
            of_targets.assign(**{"of hindsight": of_targets["accepted"] / of_targets["hindsight"]})
        )

    tables = [summary(keys).join(worst.add_prefix("worst ")), summary("labels"), summary("all")]
    return "\n\n".join(table.to_string(float_format="{:.3f}".format) for table in tables)


def shifts(data: Path, seeds: list[int]) -> Iterator[dict[str, Any]]:
    """Published test rows, as new texts, at a target of 95%."""
    news = wiring.dataset(compose_settings(["dataset=20ng", f"data_dir={data}"]))
    news.files()
    corpora = {
        "SearchSnippets": whole(data, "SearchSnippets"),
        "20NG": news.read(),
        "banking77": whole(data, "banking77"),
    }
    for seed, (name, corpus) in product(seeds, corpora.items()):
        labels, tested = np.array(corpus.labels), np.array(corpus.splits) == "test"
        classes = np.random.default_rng(seed).permutation(np.unique(labels))
        known = ~np.isin(labels, classes[: len(classes) // 5 * (name == "banking77")])
        training = dataclasses.replace(corpus.take(np.flatnonzero(~tested & known)), splits=None)
        pipeline = fitted(training, seed, "split.shares=[0.9,0.1,0]").pipeline
        cases = {name: corpus.take(np.flatnonzero(tested & known))}
        if not known.all():
            cases |= {
                "its classes left out": corpus.take(np.flatnonzero(tested & ~known)),
                "TREC": whole(data, "TREC"),
            }
        yield from (outcome(case, pipeline, rows) for case, rows in cases.items())
    yield from new_titles(data, seeds)


def new_titles(data: Path, seeds: list[int]) -> Iterator[dict[str, Any]]:
    """600 instacart titles, each three times, as in an order export. Then titles that are not among them."""
    corpus = whole(data, "instacart")
    for seed in seeds:
        rows = np.random.default_rng(seed).permutation(len(corpus))
        export = dataclasses.replace(corpus.take(np.tile(rows[:600], 3)), ids=list(map(str, range(1800))))
        yield outcome(
            "new titles",
            fitted(export, seed, "split.shares=[0.9,0.1,0]").pipeline,
            corpus.take(rows[600:3600]),
        )


def outcome(case: str, pipeline: Pipeline, rows: Corpus) -> dict[str, Any]:
    answerer = Answerer(pipeline, target_accuracy=0.95)
    answers = answerer.table([rows])
    accepted, right = answers["status"] == "accepted", answers["suggestion"] == np.array(rows.labels)
    return {
        "rows": case,
        "accepted": accepted.mean(),
        "of them right": right[accepted].mean(),
        "unfamiliar": (answers["status"] == "unfamiliar").mean(),
        "confidence": answers["confidence"].mean(),
        "accuracy": right.mean(),
        "drift noted": any("drifted" in note for note in answerer.notes()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("check", choices=["grid", "shifts"])
    parser.add_argument("seeds", nargs="?", default="0,1,2,3,4")
    arguments, rows = parser.parse_args(), []
    check = grid if arguments.check == "grid" else shifts
    for row in check(arguments.data, list(map(int, arguments.seeds.split(",")))):
        print(pd.Series(row).to_json(), file=sys.stderr, flush=True)
        rows.append(row)
    runs = pd.DataFrame(rows)
    if check is grid:
        print(grid_tables(runs))
    else:
        print(runs.groupby("rows", sort=False).agg(["mean", "std"]).to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
