"""The figures on `dataset.taxonomy`: python -m benchmarks.taxonomy CASES OVERRIDES... [seed=0,1,2]

CASES are some of half,most,long,few,none,nearest; the last is `half` with a simple rival beside it.
Ten classes lose all their labels, and the taxonomy lists every class.
The ten are drawn from every other one of the 40 largest; the method's weights were set on the rest.
Scores are of the unlabelled rows, against the same model without the taxonomy.
"""

import dataclasses
import sys
from collections import Counter

import numpy as np
import pandas as pd

from lexigraph.corpus import Corpus
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.compose import compose_settings
from lexigraph.experiments.config.settings import Settings
from lexigraph.experiments.evaluation import evaluate
from lexigraph.inference.answer import Answer
from lexigraph.inference.class_names import ClassNames
from lexigraph.inference.review import Review
from lexigraph.labelling.proposals import first_batch

ROWS, FEW_LABELS, PRESENT_CLASSES, NEAREST, TARGET = 12_500, 400, 60, 50, 0.9


def table(whole: Corpus, case: str, seed: int) -> tuple[Corpus, np.ndarray, np.ndarray]:
    """The table, its true labels, and the ten classes. In the long case most classes have no row at all."""
    random, labels = np.random.default_rng(seed), np.array(whole.labels, object)
    classes = [label for label, _ in Counter(filter(None, labels)).most_common()]
    ten = random.choice(classes[:40:2], 10, replace=False)
    present = [*ten, *random.choice(classes, PRESENT_CLASSES, replace=False)] if case == "long" else classes
    rows = random.permutation(np.flatnonzero(np.isin(labels, present)))[:ROWS]
    count = {"most": 0.8 * len(rows), "few": FEW_LABELS, "none": 0}.get(case, len(rows) / 2)
    shown = np.where((np.arange(len(rows)) < count) & ~np.isin(labels[rows], ten), labels[rows], "")
    listed = dict.fromkeys(classes, "")
    corpus = dataclasses.replace(whole.take(rows), labels=shown.tolist(), splits=None, taxonomy=listed)
    return corpus, labels[rows], ten


def with_nearest_rows(corpus: Corpus, classes: np.ndarray) -> Corpus:
    """The simple rival: each name's nearest unlabelled rows become examples, and there is no taxonomy."""
    names, vectors = ClassNames.of(corpus.texts, dict.fromkeys(classes, ""), [], corpus.path_separator)
    labels = np.array(corpus.labels, object)
    for name, cosines in zip(classes, (names.leaves @ vectors.T).toarray(), strict=True):
        labels[np.argsort(-cosines * (labels == ""))[:NEAREST]] = name
    return dataclasses.replace(corpus, labels=labels.tolist(), taxonomy=None)


def figures(whole: Corpus, case: str, settings: Settings) -> dict[str, float]:
    corpus, truth, ten = table(whole, case, settings.seed)
    if case == "none":
        columns = first_batch(corpus, 1, settings.seed).columns
        right, named = columns["suggestion"] == truth, columns["suggestion"] != ""
        return {
            "rows of the ten that are found": right[np.isin(truth, ten)].mean(),
            "rows suggested by name": named.mean(),
            "their confidence": columns["confidence"][named].mean(),
            "their accuracy": right[named].mean(),
        }
    pipeline, rows = (fit := evaluate(settings, corpus)).pipeline, fit.split.rows("unlabelled")
    truth, review = truth[rows], Review(pipeline, TARGET)

    def answered() -> tuple[Answer, np.ndarray]:
        answer = fit.answer(rows)
        return answer, np.array(pipeline.task.decide(answer.probabilities)["predicted"], object)

    answer, predicted = answered()
    pipeline.name_only = None  # the learner and its calibration do not depend on it
    plain, before = answered()
    right, named, rest = predicted == truth, answer.by_name, ~np.isin(truth, ten)
    gain, accepted = right.astype(float) - (before == truth), review.accepted(answer)
    found = {
        "rows of the ten that are found": right[~rest].mean(),
        "cost on the rest": -gain[rest].mean(),
        "cost on labelled classes": -gain[np.isin(truth, list(set(corpus.labels or [])))].mean(),
        "gain on all rows": gain.mean(),
        "rows suggested by name": named.mean(),
        "their confidence": answer.confidence[named].mean(),
        "their accuracy": right[named].mean(),
        "those accepted": accepted[named].mean(),
        "rows given to a class without rows": np.mean(~np.isin(predicted, [*truth, *(corpus.labels or [])])),
        "of those, right before": np.mean(~np.isin(predicted, [*truth, *(corpus.labels or [])]) & (gain < 0)),
        "rows accepted": accepted.mean(),
        "accuracy of accepted rows": right[accepted].mean() if accepted.any() else np.nan,
        "the same without the taxonomy": pd.Series(before == truth)[review.accepted(plain)].mean(),
    }
    if case == "nearest":
        taught = evaluate(settings, with_nearest_rows(corpus, ten)).predictions.predicted[rows] == truth
        found["found with the nearest rows as examples"] = taught[~rest].mean()
        found["their cost on the rest"] = np.mean((before == truth)[rest]) - taught[rest].mean()
    return found


if __name__ == "__main__":
    overrides = ["model=auto", *(word for word in sys.argv[2:] if not word.startswith("seed="))]
    seeds = next((word[5:].split(",") for word in sys.argv if word.startswith("seed=")), ["0"])
    runs = [compose_settings([*overrides, "split.shares=[0.9,0.1,0]", f"seed={seed}"]) for seed in seeds]
    dataset = wiring.dataset(runs[0])
    dataset.files()
    whole = dataset.read()
    for case in sys.argv[1].split(","):
        found = 100 * pd.DataFrame([figures(whole, case, settings) for settings in runs])
        print(
            case, found.agg(["mean", "std"]).T.to_string(float_format="{:.2f}".format), sep="\n", flush=True
        )
