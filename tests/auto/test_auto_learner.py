"""What model=auto promises beyond the contract of every model."""

import dataclasses
import logging
import tracemalloc
from functools import cache

import joblib
import numpy as np
import pytest
from scipy.sparse import csr_array

from lexigraph import parts
from lexigraph.auto import blender
from lexigraph.auto import learner as auto_learner
from lexigraph.auto.folds import deal_folds
from lexigraph.auto.trust import looks_random
from lexigraph.core.errors import UserError
from lexigraph.core.runtime import Supervision
from lexigraph.corpus import Corpus, Relation
from lexigraph.pipeline import Pipeline
from lexigraph.text.copies import copy_keys, leaders
from lexigraph.training.learner import NO_FOLD
from toys import fitted, toy_corpus


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(blender, "STEPS", 40)


def auto(corpus, *overrides):
    return fitted(corpus, "model=auto", "model.folds=2", "features=none", *overrides)


def accuracy(evaluation, split="test"):
    return evaluation.score(evaluation.predict())[f"{split}/accuracy"]


def half_blank():
    """Half of the rows can be told only from their links."""
    corpus = toy_corpus()
    corpus.texts[::2] = ["unknown"] * 120
    return corpus


def random_links(ids):
    return Relation.of_links(ids, *np.random.default_rng(0).integers(len(ids), size=(2, 3 * len(ids))))


@cache
def with_two_relations():
    corpus = half_blank()
    return auto(dataclasses.replace(corpus, links=corpus.links | {"chance": random_links(corpus.ids)}))


def test_links_help_unless_the_graph_is_off():
    assert accuracy(with_two_relations()) > 0.95 > 0.8 > accuracy(auto(half_blank(), "graph=none"))


def test_a_useless_graph_gets_no_trust(caplog):
    corpus = half_blank()
    corpus.links = {"chance": random_links(corpus.ids)}
    with caplog.at_level(logging.INFO, "lexigraph"):
        confidence = auto(corpus).predict().confidence
    assert "chance: none" in caplog.text
    np.testing.assert_array_equal(confidence, auto(corpus, "graph=none").predict().confidence)


def test_a_random_relation_is_told_from_one_of_substitutes_or_complements():
    corpus, labels, rows = toy_corpus(600), csr_array(np.eye(3)[np.arange(600) % 3]), np.arange(600)
    assert looks_random(random_links(corpus.ids).matrix, labels)
    assert not looks_random(corpus.links["links"].matrix, labels)
    assert not looks_random(Relation.of_links(corpus.ids, rows, (rows + 1) % 600).matrix, labels)
    assert not looks_random(random_links(corpus.ids).matrix, csr_array(labels * (rows < 30)[:, None]))


def test_no_row_sees_its_own_label():
    """Unique texts and dense links would let any leak recall these random labels."""
    corpus = toy_corpus(600)
    corpus.texts = [f"{text} only{row}" for row, text in enumerate(corpus.texts)]
    corpus.labels = np.random.default_rng(0).choice(["a", "b", "c"], 600).tolist()
    evaluation = auto(corpus)
    rows = evaluation.split.rows("train", "val")
    assert (evaluation.predict().predicted == evaluation.labels)[rows].mean() < 0.42


def test_the_saved_model_has_learned_the_validation_labels():
    corpus = dataclasses.replace(toy_corpus(), splits=["val"] * 30 + ["train"] * 210)
    corpus.texts[:5], corpus.labels[:5] = ["granite basalt"] * 5, ["0"] * 5
    evaluation = auto(corpus, "graph=none")
    assert "0" not in evaluation.predict().predicted[:5]
    assert evaluation.pipeline.predict_proba(corpus.take(np.array([0]))).argmax() == 0


def test_new_rows_use_links_after_loading(tmp_path):
    with_two_relations().pipeline.save(tmp_path / "saved")
    pipeline, corpus = Pipeline.load(tmp_path / "saved"), half_blank().take(np.arange(0, 24, 2))
    named = pipeline.answer(pipeline.new_inputs(corpus))
    assert pipeline.task.decide(named.probabilities)["predicted"] == corpus.labels
    assert not named.standing.unlinked.any()
    alone = pipeline.answer(pipeline.new_inputs(dataclasses.replace(corpus, links={})))
    assert alone.standing.unlinked.all()
    assert alone.probabilities.values.max() < 0.7


def test_rows_without_their_links_get_what_new_rows_would():
    evaluation = with_two_relations()
    learner, rows = evaluation.pipeline.learner, evaluation.split.rows("test")
    new = evaluation.pipeline.new_inputs(dataclasses.replace(evaluation.corpus.take(rows), links={}))
    (stored,), (as_new,) = learner.unlinked_logits(evaluation.inputs, rows), learner.new_logits(new)
    np.testing.assert_allclose(stored.values, as_new.values, atol=1e-5)


def test_interactions_are_a_relation():
    corpus = half_blank()
    items = np.eye(30, dtype=np.float32)[np.arange(240) * 7 % 15]
    log = Relation(matrix=csr_array(items), targets=[str(item) for item in range(30)])
    assert accuracy(auto(dataclasses.replace(corpus, links={}, interactions=log))) > 0.95


def test_validation_rows_feel_noise():
    evaluation = auto(half_blank(), "noise=edges", "noise.rate=1", "noise.rewired=0")
    assert accuracy(evaluation, "val") < 0.9


@pytest.mark.slow
def test_dense_features_are_one_more_source():
    evaluation = auto(toy_corpus(), "features=lda")
    assert "features" in [source.name for source in evaluation.pipeline.learner.panel.sources]
    assert accuracy(evaluation) == 1


def test_a_candidate_never_ranks_below_the_classes_left_out():
    evaluation = auto(toy_corpus(), "model.candidates=2", "model.ngrams.character_lengths=[]")
    learner = evaluation.pipeline.learner
    learner.link_blender, others = None, learner.text_blender.weights["others"]
    others[:] = 3
    logits = next(learner.logits(evaluation.inputs, np.arange(240))).dense()
    assert logits.min(1).tolist() == pytest.approx([3] * 240)


def test_twenty_rows_with_a_class_of_one():
    corpus = dataclasses.replace(toy_corpus(20), links={})
    corpus.texts[0], corpus.labels[0] = "granite basalt", "rocks"
    pipeline = fitted(corpus, "model=auto").pipeline
    new = Corpus(ids=["a", "b", "c"], texts=["plum mango pear", "saw drill hammer", "granite"])
    assert pipeline.task.decide(pipeline.predict_proba(new))["predicted"] == ["fruit", "tools", "rocks"]


@pytest.mark.parametrize(
    ("texts", "features"),
    [(["a", "b", "c"], "quick_fasttext"), (["", "", ""], "quick_fasttext"), (["", "", ""], "none")],
)
def test_three_rows_with_nothing_in_common(texts, features):
    corpus = Corpus(ids=list("xyz"), texts=texts, labels=list("pqp"), splits=["train", "train", "val"])
    assert np.isfinite(auto(corpus, f"features={features}").predict().confidence).all()


def test_wrong_labels_lead_the_suspects():
    corpus = dataclasses.replace(toy_corpus(), splits=["train"] * 200 + ["test"] * 40)
    corpus.labels[0], corpus.labels[7], corpus.labels[203] = "birds", "fruit", "tools"
    evaluation = auto(corpus)
    suspects = evaluation.suspects()
    leading = set(zip(*(suspects[name][:3] for name in ("id", "label", "predicted")), strict=True))
    assert leading == {("r0", "birds", "fruit"), ("r7", "fruit", "tools"), ("r203", "tools", "birds")}
    assert suspects["suspect"].tolist() == [True] * 3 + [False] * 237
    evaluation.score_test = False
    assert len(evaluation.suspects()["id"]) == 200


def test_folds_spread_classes_and_keep_groups_whole():
    corpus = dataclasses.replace(toy_corpus(30), groups=["a", "b"] * 3 + [""] * 24)
    labels = csr_array(np.eye(3)[np.arange(30) % 3])
    supervision = Supervision(None, labels, np.arange(24), np.arange(24, 27))
    folds = deal_folds(leaders(copy_keys(corpus.texts), corpus.groups), supervision, 3, 0)
    assert folds[24:].tolist() == [0] * 3 + [NO_FOLD] * 3
    assert len(set(folds[:6:2])) == len(set(folds[1:6:2])) == 1
    assert all(set(folds[6 + name : 24 : 3]) == {1, 2, 3} for name in range(3))


def many_classes(classes, rows_each=4, separator=None):
    """Each class has a word of its own, and shares another with a few classes."""
    numbers = np.tile(np.arange(classes), rows_each).tolist()
    texts = [
        f"own{number * 7919:x} near{number // 5} size{row // classes}" for row, number in enumerate(numbers)
    ]
    labels = [f"c{number}" + f"|g{number // 5}" * bool(separator) for number in numbers]
    return Corpus(
        ids=list(map(str, range(len(texts)))), texts=texts, labels=labels, label_separator=separator
    )


@pytest.mark.slow
@pytest.mark.parametrize(("separator", "large"), [(None, 10**6), ("|", 0)])
def test_nothing_is_as_large_as_rows_by_classes(separator, large, monkeypatch):
    monkeypatch.setattr(auto_learner, "LARGE", large)
    options = "model.ngrams.character_lengths=[]", "model.shortlist=4", "model.candidates=4"
    auto(many_classes(30, 6, separator), *options)  # imports and compiles
    tracemalloc.start()
    evaluation = auto(corpus := many_classes(4000, 6, separator), *options)
    next(evaluation.pipeline.new_probabilities(corpus))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert evaluation.metrics["test/accuracy"] > 0.95
    assert peak < len(corpus) * 4000  # a byte for each


def test_links_bring_classes_that_the_text_would_not_list(monkeypatch):
    monkeypatch.setattr(auto_learner, "FEW_PAIRS", 0)
    corpus, rows = many_classes(60, 12), np.arange(720)
    corpus.texts[::7] = ["unknown"] * 103
    corpus.links = {
        "same": Relation.of_links(
            corpus.ids, np.tile(rows, 3), (rows + np.array([[60], [120], [180]])).ravel() % 720
        )
    }
    assert accuracy(auto(corpus, "model.shortlist=4", "model.candidates=4")) > 0.97


def test_a_column_that_tells_the_class_is_used_and_named(caplog):
    corpus = dataclasses.replace(half_blank(), links={})
    prices = {"fruit": 2, "tools": 30, "birds": 400}
    random = np.random.default_rng(0)
    corpus.columns = {
        "price": [f"${prices[label] * random.lognormal(0, 0.7):.2f}" for label in corpus.labels]
    }
    with caplog.at_level(logging.INFO, "lexigraph"):
        assert accuracy(auto(corpus)) > 0.9
    assert "labels by price" in caplog.text


def test_sources_are_left_out_and_added_in_the_config():
    added = "+model.sources.mine={kind:auto/svm,view:ngrams,penalty:2}"
    panel = auto(toy_corpus(), "graph=none", "model.sources.ngrams=null", added).pipeline.learner.panel
    assert [source.name for source in panel.sources] == [
        *("words", "class names", "self training", "naive bayes", "term votes", "mine")
    ]
    assert panel.sources[-1].penalty == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("model.sources.words.view=sentences", "model.sources.words needs a kind, and a view from"),
        ("model.sources.class_names.view=pairs", "cannot read the view pairs. Choose from: ngrams"),
        ("model.sources.words.kind=auto/term_index", "is not a source"),
        ("+model.sources.words.c=1", "model.sources.words.c is not a setting"),
        (
            "model.sources.words=null model.sources.ngrams=null model.sources.class_names=null",
            "prior above 0",
        ),
    ],
)
def test_a_source_that_cannot_work_is_refused(changes, message):
    with pytest.raises(UserError, match=message):
        auto(toy_corpus(), *changes.split())


def test_self_training_that_goes_first_has_no_guesses_to_learn_from():
    corpus = dataclasses.replace(toy_corpus(), splits=["val"] * 30 + ["train"] * 170 + ["test"] * 40)
    assert accuracy(auto(corpus, "graph=none", "+model.sources.self_training.prior=9")) == 1


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")
def test_it_answers_from_read_only_arrays_as_in_a_joblib_worker(tmp_path):
    corpus = toy_corpus()
    pipeline = auto(corpus, "graph=none").pipeline
    joblib.dump(pipeline, tmp_path / "dumped")
    mapped = joblib.load(tmp_path / "dumped", mmap_mode="r")
    np.testing.assert_allclose(mapped.predict_proba(corpus), pipeline.predict_proba(corpus), atol=1e-6)


def test_a_saved_model_needs_no_source_that_it_does_not_use(tmp_path, monkeypatch):
    corpus = toy_corpus()
    pipeline = auto(corpus, "graph=none").pipeline
    pipeline.save(tmp_path / "saved")
    monkeypatch.delitem(parts._classes, "auto/spread")
    loaded = Pipeline.load(tmp_path / "saved")
    np.testing.assert_allclose(loaded.predict_proba(corpus), pipeline.predict_proba(corpus), atol=1e-6)


def test_a_refit_may_have_shorter_shortlists_than_the_blenders_have_candidates(monkeypatch):
    corpus, rows = many_classes(30, 12), np.arange(330)
    corpus.texts[1::7] = ["unknown"] * 52
    corpus.links = {"same": Relation.of_links(corpus.ids, rows[1:], rows[1:] + 30)}  # the first row has none
    evaluation = auto(corpus)
    monkeypatch.setattr(auto_learner.Auto, "_widths", lambda *_: (4, 4))
    evaluation.refit()
    pipeline = evaluation.pipeline
    answer = pipeline.answer(pipeline.new_inputs(corpus.take(rows[:3])))
    assert answer.standing.unlinked.tolist() == [True, False, False]
    assert pipeline.task.decide(answer.probabilities)["predicted"] == corpus.labels[:3]
