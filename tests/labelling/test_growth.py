import dataclasses

import numpy as np
import pytest

from lexigraph.corpus import Corpus
from lexigraph.labelling.growth import _measured, growth


def table(rows, words):
    """Each text has one of `words`, which alone tells which of 20 classes it is in."""
    drawn = np.random.default_rng(0).integers(words, size=rows)
    texts = [f"{chr(0x1400 + word)} {chr(0xA000 + row)}" for row, word in enumerate(drawn)]
    return Corpus(ids=texts, texts=texts, labels=[f"class{word % 20}" for word in drawn])


def chance(labels, words):
    """Of a right answer: the word has been seen, or else a guess is lucky."""
    return 1 - 0.95 * (1 - 1 / words) ** np.array(labels)


def test_the_curve_follows_a_case_that_can_be_worked_out():
    curve = growth(table(400, 400), chance(400, 400), 0)
    assert curve.labels == [50, 100, 200, 400]
    assert curve.accuracies == pytest.approx(chance(curve.labels, 400), abs=0.06)


def test_a_doubling_adds_less_than_those_before_it(monkeypatch):
    monkeypatch.setattr(
        "lexigraph.labelling.growth._measured", lambda *_: np.array([1 / 9, 1 / 5, 1 / 3, 1 / 2])
    )
    curve = growth(table(100, 100), 0.8, 0)  # the odds double at each step, and end at 4
    assert curve.accuracies == pytest.approx([1 / 3, 1 / 2, 2 / 3, 4 / 5])
    assert 0.8 + curve.doubling_gain == pytest.approx(1 / (1 + 1 / (4 * 2**0.8)))


@pytest.mark.parametrize("accuracy", [0, 0.3, 0.9, 1])
def test_the_curve_ends_at_the_estimate_and_stays_possible(accuracy):
    curve = growth(table(100, 100), accuracy, 0)
    assert curve.accuracies[-1] == pytest.approx(accuracy)
    assert 0 <= curve.accuracies[0] <= accuracy <= accuracy + curve.doubling_gain <= 1


def test_copies_do_not_pass_for_learning():
    corpus = table(200, 400)
    corpus.labels = np.random.default_rng(1).choice(["a", "b"], 200).tolist()
    tripled = corpus.take(np.tile(np.arange(200), 3))
    assert growth(tripled, 0.5, 0).doubling_gain < 0.04
    assert _measured(tripled, np.arange(600), 0)[-1] > 0.9  # which is what splitting them would show


def test_unlabelled_rows_are_left_out():
    corpus = table(300, 100)
    half = dataclasses.replace(corpus, labels=corpus.labels[:150] + [""] * 150)
    assert growth(half, 0.7, 0) == growth(corpus.take(np.arange(150)), 0.7, 0)


def test_rows_may_have_several_labels():
    corpus = table(200, 100)
    several = dataclasses.replace(
        corpus, labels=[f"{label}|other{label}" for label in corpus.labels], label_separator="|"
    )
    assert growth(several, 0.8, 0).accuracies == pytest.approx(growth(corpus, 0.8, 0).accuracies, abs=0.05)


def test_too_few_distinct_texts_give_no_curve():
    assert growth(table(10, 10).take(np.tile(np.arange(10), 20)), 0.9, 0) is None
    assert growth(Corpus(ids=["1"], texts=["a"]), 0.9, 0) is None
