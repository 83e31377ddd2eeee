"""Figures in docs/results.md that no single command prints: python -m benchmarks.checks CHECK OVERRIDES..."""

import dataclasses
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from lexigraph.core.scores import Scores
from lexigraph.corpus import Corpus
from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.compose import compose_settings
from lexigraph.experiments.evaluation import Evaluation
from lexigraph.experiments.splits import split_corpus
from lexigraph.inference.explain import word_effects
from lexigraph.inference.review import Review
from lexigraph.reporting.report.coverage import calibration
from lexigraph.text.unicode import UnicodeWords, without_pieces

Figures = Iterator[tuple[str, float]]


def unfitted(overrides: list[str]) -> Evaluation:
    settings = compose_settings(overrides)
    dataset = wiring.dataset(settings)
    dataset.files()
    corpus = dataset.read()
    split = split_corpus(corpus, settings.split.shares, settings.seed)
    pipeline, runtime = wiring.pipeline(settings), wiring.runtime(settings)
    return Evaluation(pipeline, corpus, split, runtime, wiring.noise(settings), settings.inductive, True)


def _test_rows(evaluation: Evaluation) -> Corpus:
    return evaluation.corpus.take(evaluation.split.rows("test"))


def new_texts(evaluation: Evaluation) -> Figures:
    """Test rows as new texts, with their links and without: accuracy, calibration and a 95% target."""
    evaluation.fit()
    pipeline, linked = evaluation.pipeline, _test_rows(evaluation)
    cases = {"": linked} | ({" without links": dataclasses.replace(linked, links={})} if linked.links else {})
    for case, rows in cases.items():
        answer = pipeline.answer(pipeline.new_inputs(rows))
        right = np.array(pipeline.task.decide(answer.probabilities)["predicted"]) == rows.labels
        accepted = Review(pipeline, 0.95).accepted(answer)
        yield f"accuracy{case}", right.mean()
        yield f"mean confidence{case}", answer.confidence.mean()
        yield (
            f"calibration error{case}",
            calibration(pd.DataFrame({"confidence": answer.confidence, "right": right}))[1],
        )
        yield f"share accepted{case}", accepted.mean()
        yield f"accuracy of the accepted{case}", right[accepted].mean() if accepted.any() else np.nan


def explanations(evaluation: Evaluation) -> Figures:
    """The fall in the predicted class's probability when two words go, over 200 test rows."""
    evaluation.fit()
    pipeline, rows, random = evaluation.pipeline, _test_rows(evaluation), np.random.default_rng(0)
    falls = []
    for number in range(200):
        row = rows.take(np.array([number]))
        words = [word for word, _ in word_effects(pipeline, row)]
        variants = row.take(np.zeros(3, int))
        variants.texts = [
            without_pieces(row.texts[0], set(gone)) for gone in ([], words[:2], random.permutation(words)[:2])
        ]
        whole, *less = pipeline.predict_proba(variants)
        falls.append([whole.max() - other[whole.argmax()] for other in less])
    yield from zip(["the top two words", "two random words"], np.mean(falls, 0), strict=True)


def suspects(evaluation: Evaluation) -> Figures:
    """5% of the training and validation labels are changed at random."""
    random, known = np.random.default_rng(0), evaluation.split.rows("train", "val")
    flipped, classes = random.choice(known, len(known) // 20, replace=False), sorted(set(evaluation.labels))
    for row in flipped:
        evaluation.labels[row] = random.choice([name for name in classes if name != evaluation.labels[row]])
    evaluation.score_test = False
    evaluation.fit()
    evaluation.measure()
    found = evaluation.suspects()
    was_flipped, marked = np.isin(found["row"], flipped), found["suspect"]
    yield "flipped rows in the top tenth", was_flipped[: len(marked) // 10].sum() / len(flipped)
    yield "flipped rows that are marked", was_flipped[marked].sum() / len(flipped)
    yield "marked rows that were flipped", was_flipped[marked].mean()


def scikit_learn(evaluation: Evaluation) -> Figures:
    """`model=tfidf_lr` beside scikit-learn's pipeline, with the same words, C and rule for thresholds."""
    evaluation.fit()
    yield "ours", evaluation.score(evaluation.predict())["test/micro_f1"]
    task, features, texts = (
        evaluation.pipeline.task,
        evaluation.pipeline.features,
        np.array(evaluation.corpus.texts, object),
    )
    train, val, test = map(evaluation.split.rows, ("train", "val", "test"))
    words = TfidfVectorizer(analyzer=UnicodeWords().split, vocabulary=features.vocabulary.words)
    for c in (evaluation.pipeline.learner.optimizer.c, 1):
        model = LogisticRegression(C=c, max_iter=500)
        model = make_pipeline(words, model if task.exclusive else OneVsRestClassifier(model))
        model.fit(texts[train], task.encode(evaluation.labels[train].tolist()))
        theirs = dataclasses.replace(task, classes=[task.classes[number] for number in model.classes_])
        theirs.tune(
            Scores.of(model.predict_proba(texts[val])),
            theirs.label_matrix(evaluation.labels[val].tolist()).toarray(),
        )
        predicted = theirs.decide(model.predict_proba(texts[test]))["predicted"]
        yield (
            f"scikit-learn at C={c:g}",
            theirs.score(evaluation.labels[test].tolist(), predicted)["micro_f1"],
        )


if __name__ == "__main__":
    check = {check.__name__: check for check in (new_texts, explanations, suspects, scikit_learn)}[
        sys.argv[1]
    ]
    overrides = [word for word in sys.argv[2:] if not word.startswith("seed=")]
    seeds = next((word[5:].split(",") for word in sys.argv if word.startswith("seed=")), ["0"])
    figures = pd.DataFrame([dict(check(unfitted([*overrides, f"seed={seed}"]))) for seed in seeds])
    print(figures.agg(["mean", "std"]).T.to_string(float_format="{:.4f}".format))
