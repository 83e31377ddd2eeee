import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import random_array
from sklearn.feature_extraction.text import TfidfVectorizer

from lexigraph import Classifier
from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus
from lexigraph.inference.answers import Answerer
from lexigraph.inference.familiarity import LabelledRows
from lexigraph.ops.neighbours import nearest_rows
from lexigraph.ops.rows import unit_rows
from lexigraph.text.copies import copy_keys
from lexigraph.training.learner import NO_FOLD
from toys import documents_of, fitted, toy_corpus


def rows_of(*texts):
    return Corpus(ids=[f"new{row}" for row in range(len(texts))], texts=list(texts))


@pytest.fixture(scope="module", params=["auto", "tfidf_lr"])
def pipeline(request):
    corpus = toy_corpus(360)
    corpus = corpus.take(np.flatnonzero(np.array(corpus.labels) != "birds"))
    return fitted(dataclasses.replace(corpus, links={}), f"model={request.param}", "refit=true").pipeline


@pytest.mark.parametrize("seed", range(3))
def test_the_nearest_rows_of_short_texts_are_the_exact_ones(seed):
    stored, queries = (
        unit_rows(random_array((rows, 60), density=0.1, format="csr", dtype=np.float32, rng=seed + rows))
        for rows in (200, 50)
    )
    exact = np.sort((queries @ stored.T).toarray(), 1)[:, :-4:-1]
    assert np.sort(nearest_rows(queries, stored, 3).toarray(), 1)[:, :-4:-1] == pytest.approx(exact, abs=1e-6)


def test_nearness_is_the_cosine_of_tf_idf():
    texts = ["red plum", "red red pear", "old owl", "plum pear pear"]
    documents = documents_of(texts)
    labelled = LabelledRows.of(documents, np.arange(3), ["fruit", "fruit", "bird"])
    theirs = TfidfVectorizer(sublinear_tf=True).fit(texts[:3]).transform(texts)
    found = labelled.familiarity(documents)
    assert (found.nearest[3], labelled.labels[1]) == (1, "fruit")
    assert found.nearness[3] == pytest.approx((theirs[3] @ theirs[1].T).toarray().item())


def test_a_row_in_a_fold_knows_only_the_other_folds():
    documents = documents_of(["red plum", "red plum", "red owl", "plum"])
    labelled, folds = LabelledRows.of(documents, np.arange(3), list("abc")), np.array([0, 0, 1, NO_FOLD])
    found = labelled.fold_familiarity(documents, folds, folds[:3])
    assert found.nearest.tolist() == [2, 2, 0, 0]
    plum = np.log(4 / 3) + 1  # and red, which every row has, weighs 1
    assert found.known[[0, 3]] == pytest.approx([1 / (1 + plum**2), 1])


def test_what_counts_as_a_copy():
    first, *others = copy_keys(["Learn C#, fast", "learn c#  FAST.", "Learn C, fast", "Learn C++, fast"])
    assert [key == first for key in others] == [True, False, False]


def test_a_row_without_evidence_is_unfamiliar_and_unsure(pipeline):
    answers = Answerer(pipeline, target_accuracy=0.6).table([rows_of("", " - ", "sonnet", "plum mango pear")])
    assert answers["status"].tolist() == ["unfamiliar"] * 3 + ["accepted"]
    assert answers["confidence"][:2].tolist() == pytest.approx([0.5, 0.5], abs=0.01)
    assert answers["confidence"][2] <= 0.75


def test_one_known_word_among_many_is_unfamiliar(pipeline):
    answers = Answerer(pipeline, target_accuracy=0.6).table([rows_of("who wrote the plum sonnet and when")])
    assert answers["status"].tolist() == ["unfamiliar"]


def test_drift_is_noted_only_where_there_is_some(pipeline):
    rows = toy_corpus(300, seed=1)
    notes = []
    for kept in (np.array(rows.labels) != "birds", np.full(300, True)):
        answerer = Answerer(pipeline)
        answerer.table([rows_of(*np.array(rows.texts)[kept])])
        notes.append(" ".join(answerer.notes()))
    assert ["drifted" in note for note in notes] == [False, True]


def test_a_copy_of_a_labelled_row_is_as_sure_as_copies_are_to_agree():
    random = np.random.default_rng(0)
    codes = [f"{number:05}" for number in range(90)]
    labels = random.choice(list("abc"), 90)

    def confidence(repeated_labels):
        classifier = Classifier(options={"features": "none"}).fit(codes * 3, repeated_labels)
        assert classifier.metrics_["val/accuracy_low"] < 0.5  # no text tells of another
        return classifier.answer(codes[:20], target_accuracy=0.95)

    agreeing = confidence(np.tile(labels, 3))
    assert agreeing["predicted"].tolist() == labels[:20].tolist()
    assert agreeing["confidence"].min() > 0.98
    assert set(confidence(random.choice(list("abc"), 270))["status"]) == {"review"}


def test_too_few_labels_promise_nothing_and_say_how_many_would(caplog):
    corpus = toy_corpus(18)
    classifier = Classifier(options={"features": "none"}).fit(corpus.texts, corpus.labels)
    answers = classifier.answer(pd.Series(["plum pear mango"], index=[7]), target_accuracy=0.99, top=2)
    assert answers.loc[7, ["predicted", "suggestion"]].tolist() == [None, "fruit"]
    assert "predicted_2" in answers
    assert "more labels" in caplog.text


def test_no_label_can_apply():
    corpus = toy_corpus(multi_label=True)
    corpus.labels = ["(none)" if label == "tools" else label for label in corpus.labels]
    evaluation = fitted(corpus, "model=tfidf_lr")
    answers = Answerer(evaluation.pipeline).table(
        [rows_of("hammer drill saw", "owl wren plum pear saw rasp")]
    )
    assert answers["predicted"][0] == "(none)"
    assert answers["predicted"][1] == "(none)" or "(none)" not in answers["predicted"][1]
    scores = evaluation.pipeline.task.score(["(none)", "fruit", "birds"], ["(none)", "fruit", "(none)"])
    assert scores == pytest.approx({"accuracy": 2 / 3, "macro_f1": 0.5, "micro_f1": 2 / 3})


def test_the_same_text_with_another_cell_is_no_twin():
    titles, shops = [f"{number:05} gift" for number in range(60)], ["north", "south"] * 30
    options = {"features": "none", "dataset.trusted_columns": ["shop"]}
    classifier = Classifier(extra_columns={"shop": "category"}, options=options)
    classifier.fit({"text": titles, "shop": shops}, shops)
    assert classifier.predict({"text": titles, "shop": shops[::-1]}).tolist() == shops[::-1]


def test_many_agreeing_copies_vouch_for_their_own_text():
    classifier = Classifier("tfidf_lr").fit(["steel pan", "claw hammer"] * 40, ["cook", "tool"] * 40)
    assert classifier.answer(["Claw hammer", "hammer"], target_accuracy=0.9)["status"].tolist() == [
        "accepted",
        "review",
    ]


@pytest.mark.parametrize("model", ["auto", "tfidf_lr"])
def test_copies_that_the_datas_own_split_parts_do_not_raise_the_confidence(model):
    random = np.random.default_rng(0)
    texts, labels = (
        [f"{number:05} part" for number in range(150)] * 3,
        np.tile(random.choice(list("abc"), 150), 3),
    )
    splits = random.choice(["train", "val"], 450, p=[0.6, 0.4]).tolist()
    corpus = dataclasses.replace(rows_of(*texts), labels=labels.tolist(), splits=splits)
    evaluation = fitted(corpus, f"model={model}", *["features=none"] * (model == "auto"))
    assert evaluation.pipeline.confidence.calibration.right.mean() < 0.65
    assert evaluation.metrics.get("val/accuracy_without_twins", evaluation.metrics["val/accuracy"]) < 0.65


def test_words_that_the_tokeniser_drops_are_still_unknown():
    pipeline = fitted(toy_corpus(), "model=tfidf_lr", "text=papers").pipeline
    rows = rows_of("who wrote the plum sonnet and when", "plum pear mango lemon new")
    assert Answerer(pipeline, target_accuracy=0.6).table([rows])["status"].tolist() == [
        "unfamiliar",
        "accepted",
    ]


def test_a_model_that_knows_little_suspects_no_label():
    texts, labels = (
        [f"{number:05} part" for number in range(60)],
        [f"kind{number % 20}" for number in range(60)],
    )
    corpus = dataclasses.replace(rows_of(*texts), labels=labels)
    assert not fitted(corpus, "features=none").suspects()["suspect"].any()


@pytest.mark.parametrize(
    "options", [{"top": 1.5}, {"top": 0}, {"target_accuracy": "0.9"}, {"target_accuracy": 95}]
)
def test_options_that_cannot_be_obeyed_are_refused(pipeline, options):
    with pytest.raises(UserError, match="Give a"):
        Answerer(pipeline, **options)
