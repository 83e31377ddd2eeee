import dataclasses
from functools import cache

import numpy as np
import pytest
from scipy.special import logit, softmax

from lexigraph.core.scores import Scores
from lexigraph.corpus import Corpus
from lexigraph.inference import explain
from lexigraph.inference.explain import explanations, telling_words, word_effects
from toys import fitted, toy_corpus


@cache
def model(*options):
    return fitted(toy_corpus(), *options).pipeline


def answers(pipeline, corpus):
    return Scores.joined(pipeline.new_probabilities(corpus))


def rows(*texts):
    return Corpus(ids=[f"new{row}" for row in range(len(texts))], texts=list(texts))


def test_an_effect_is_the_fall_in_log_odds():
    pipeline = model("model=tfidf_lr")
    (logits,) = pipeline.learner.new_logits(pipeline.new_inputs(rows("small hammer", "small", "hammer")))
    whole, *less = softmax(logits.values / pipeline.confidence.calibration.temperature, 1)
    falls = logit(whole.max()) - logit(np.array(less, float)[:, whole.argmax()])
    expected = dict(zip(["hammer", "small"], falls, strict=True))
    assert dict(word_effects(pipeline, rows("small hammer"))) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("options", "column"),
    [
        (("model=auto",), "words"),
        (("model=stgcn",), "neighbours"),
        (("model=tfidf_lr", "features=lda"), "topics"),
    ],
)
@pytest.mark.slow
def test_rows_are_explained_together_as_they_are_alone(options, column, monkeypatch):
    pipeline, corpus = model(*options), toy_corpus().take(np.arange(6))
    corpus = dataclasses.replace(corpus, ids=[""] * 6, texts=["", *corpus.texts[1:]])
    scores = answers(pipeline, corpus)
    alone = [
        getattr(explain._Rows.of(pipeline, corpus.take(np.array([row])), scores[[row]]), column)()[0]
        for row in range(6)
    ]
    monkeypatch.setattr(explain, "BATCH_WORK", 500)  # which cuts through rows
    together = getattr(explain._Rows.of(pipeline, corpus, scores), column)()
    assert list(map(dict, together)) == [pytest.approx(dict(each), abs=0.05) for each in alone]
    assert any(explanations(pipeline, corpus, scores)[column])


@pytest.mark.parametrize("work", [explain.TELLING_WORK, 0])
@pytest.mark.parametrize("option", ["model=auto", "model=tfidf_lr"])
def test_telling_words_start_with_the_deciding_one(option, work, monkeypatch):
    monkeypatch.setattr(explain, "TELLING_WORK", work)
    monkeypatch.setattr(explain, "NEW_ROWS_PER_BLOCK", 3)
    monkeypatch.setattr(explain, "ALONE_WORK", 100)
    pipeline, corpus = model(option), rows("q w x y z small old Hammer", "", "hammer")
    words = telling_words(pipeline, corpus, answers(pipeline, corpus))
    assert [each.split(", ")[0] for each in words] == ["hammer", "", "hammer"]


def test_telling_words_are_sought_in_the_opening_of_a_long_text():
    pipeline, corpus = model("model=tfidf_lr"), rows("qq " * explain.LONGEST_TEXT + "hammer")
    assert telling_words(pipeline, corpus, answers(pipeline, corpus)) == [""]


def test_there_may_be_no_rows_or_no_words():
    pipeline, blank = model("model=tfidf_lr"), rows("")
    assert telling_words(pipeline, blank, answers(pipeline, blank)) == [""]
    assert telling_words(pipeline, rows(), answers(pipeline, blank)[:0]) == []
    assert explanations(pipeline, rows(), answers(pipeline, blank)[:0])["words"] == []
