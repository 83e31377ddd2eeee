import dataclasses

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from lexigraph.core.intervals import f1_intervals, mean_interval
from lexigraph.corpus import Corpus
from lexigraph.experiments.summary import twin_lines
from toys import fitted, toy_corpus


@pytest.mark.parametrize("right", [0, 13, 40])
def test_an_accuracy_has_wilsons_interval_and_copies_do_not_narrow_it(right):
    theirs, values = binomtest(right, 40).proportion_ci(method="wilson"), np.arange(40) < right
    assert mean_interval(values, np.arange(40)) == pytest.approx(tuple(theirs), abs=1e-4)
    assert mean_interval(np.tile(values, 3), np.tile(np.arange(40), 3)) == pytest.approx(
        tuple(theirs), abs=1e-4
    )


def test_macro_f1s_interval_is_as_wide_as_samples_differ():
    random = np.random.default_rng(0)

    def sample():
        labels = random.choice(list("abcd"), 400, p=[0.6, 0.2, 0.1, 0.1])
        return labels, np.where(random.random(400) < 0.7, labels, random.choice(list("abcd"), 400))

    spread = np.std([f1_score(*sample(), average="macro") for _ in range(200)])
    low, high = f1_intervals(*(side.tolist() for side in sample()), None, np.arange(400))["macro_f1"]
    assert high - low == pytest.approx(2 * 1.96 * spread, rel=0.25)


def test_a_published_split_says_how_many_test_rows_have_a_twin():
    corpus = dataclasses.replace(toy_corpus(), splits=["train"] * 180 + ["val"] * 30 + ["test"] * 30)
    corpus.texts[210:216] = [text.upper() for text in corpus.texts[:6]]
    corpus.labels[216:222] = ["stones"] * 6
    metrics = fitted(corpus, "model=tfidf_lr").metrics
    assert (metrics["test/twins"], metrics["test/accuracy"], metrics["test/accuracy_without_twins"]) == (
        6,
        0.8,
        0.75,
    )
    assert "6 are copies of training rows. The others score 75.00%" in twin_lines(30, metrics)[0]


@pytest.mark.parametrize("refit", ["false", "true"])
@pytest.mark.slow
def test_a_long_tail_counts_against_the_score_and_the_estimate(refit):
    """A third of the rows each have a class of their own, named in their text."""
    easy = toy_corpus(400)
    names = ["".join(np.random.default_rng(row).choice(list("qxzjv"), 9)) for row in range(200)]
    order = np.random.default_rng(0).permutation(600)
    corpus = Corpus(
        ids=list(map(str, range(600))), texts=easy.texts + names, labels=easy.labels + names
    ).take(order)
    truth, corpus.labels[400:] = np.array(corpus.labels[400:]), [""] * 200
    evaluation = fitted(corpus, "features=none", f"refit={refit}")
    metrics, accuracy = evaluation.metrics, np.mean(evaluation.predictions.predicted[400:] == truth)
    assert metrics["test/accuracy_low"] < 2 / 3 < metrics["test/accuracy_high"]
    assert metrics["unlabelled/expected_accuracy"] == pytest.approx(accuracy, abs=0.03)
    assert (
        metrics["unlabelled/expected_accuracy_low"] < accuracy < metrics["unlabelled/expected_accuracy_high"]
    )


def test_unlabelled_rows_of_a_class_without_labels_lower_the_estimate():
    corpus = dataclasses.replace(toy_corpus(600), links={})
    corpus.labels = [
        "" if row >= 300 or label == "birds" else label for row, label in enumerate(corpus.labels)
    ]
    metrics = fitted(corpus, "features=none").metrics
    assert metrics["test/accuracy"] == 1
    assert metrics["unlabelled/expected_accuracy_low"] < 0.5 < metrics["unlabelled/expected_accuracy"] < 0.9
    assert metrics["unlabelled/drift"] == pytest.approx(0.5, abs=0.1)


def test_a_few_texts_many_times_over_give_a_wide_interval():
    corpus = toy_corpus(60).take(np.tile(np.arange(60), 20))
    metrics = fitted(
        dataclasses.replace(corpus, ids=list(map(str, range(1200))), links={}), "model=tfidf_lr"
    ).metrics
    assert metrics["test/accuracy_low"] == pytest.approx(12 / (12 + 1.96**2))  # 12 distinct texts, all right
