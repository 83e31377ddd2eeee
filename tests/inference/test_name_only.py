import dataclasses
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from lexigraph.corpus import Corpus
from lexigraph.datasets.given_labels import GivenLabels
from lexigraph.experiments.config.compose import compose_settings
from lexigraph.experiments.evaluation import evaluate
from lexigraph.inference.answers import Answerer
from lexigraph.inference.novelty import Novelty
from lexigraph.pipeline import Pipeline
from running import rows_of

KINDS = {
    "Pans": ["frying pan", "steel saucepan"],
    "Hammers": ["claw hammer", "sledge hammer"],
    "Soap": ["hand soap", "soap bar"],
    "Mascaras": ["lash mascara", "volume mascara"],
    "X17": ["garden hose", "soaker hose"],
}
LABELLED = ["Hammers", "Pans", "Soap"]
# No row is a claw machine, though half of the hammers share a word with it. Nor is any a kayak.
TAXONOMY = dict.fromkeys([*KINDS, "Claw Machines", "Kayaks"], "") | {"X17": "a hose for the garden"}
ROWS = [
    (f"{brand} {noun} {size}", label)
    for brand in ["acme", "borel", "corvo", "delta", "elan", "fjord", "gala"]
    for label, nouns in KINDS.items()
    for size, noun in product(["small", "large", "pro", "basic"], nouns)
]
TEXTS, TRUTH = map(list, zip(*ROWS, strict=True))
SHOWN = np.where(np.isin(TRUTH, LABELLED) & (np.random.default_rng(0).random(len(ROWS)) < 0.6), TRUTH, "")
CORPUS = Corpus(ids=list(map(str, range(len(ROWS)))), texts=TEXTS, labels=SHOWN.tolist(), taxonomy=TAXONOMY)


def fitted(corpus=CORPUS, *overrides):
    usual = ["dataset=table", "dataset.path=x", "split.shares=[0.8,0.2,0]", "cache_dir=null"]
    return evaluate(compose_settings([*usual, *(overrides or ["model=auto", "features=none"])]), corpus)


def answers(pipeline, *texts, **options):
    return Answerer(pipeline, **options).table([Corpus(ids=list(texts), texts=list(texts))])


@pytest.fixture(scope="module")
def fit():
    return fitted()


@pytest.mark.parametrize(
    "overrides", [["model=auto", "features=none", "model.candidates=2"], ["model=tfidf_lr", "refit=true"]]
)
def test_classes_are_found_by_name_or_description_and_absent_ones_take_nothing(overrides):
    evaluation = fitted(CORPUS, *overrides)
    assert evaluation.table()["predicted"].tolist() == TRUTH
    assert evaluation.table()["label"].tolist() == SHOWN.tolist()
    probabilities = evaluation.answer(np.arange(len(ROWS))).probabilities.dense()
    assert probabilities.shape == (len(ROWS), len(TAXONOMY))
    np.testing.assert_allclose(probabilities.sum(1), 1, atol=1e-5)


def test_guesses_never_pass_for_labels(fit):
    plain = fitted(dataclasses.replace(CORPUS, taxonomy=None)).pipeline
    assert plain.task.classes == LABELLED
    assert fit.pipeline.labelled.ids == plain.labelled.ids
    ours, theirs = fit.pipeline.confidence, plain.confidence
    np.testing.assert_array_equal(ours.calibration.confidences, theirs.calibration.confidences)
    np.testing.assert_array_equal(ours.twins.pairs, theirs.twins.pairs)
    assert set(fit.suspects()["label"]) == set(LABELLED)


def test_test_labels_do_not_enter():
    def predictions(test_label):
        labels = [
            test_label if label == "Mascaras" else shown for label, shown in zip(TRUTH, SHOWN, strict=True)
        ]
        splits = ["test" if label == "Mascaras" else "train" for label in TRUTH]
        return fitted(dataclasses.replace(CORPUS, labels=labels, splits=splits), "model=tfidf_lr")

    honest, wrong = predictions("Mascaras"), predictions("Soap")
    np.testing.assert_array_equal(honest.predictions.confidence, wrong.predictions.confidence)
    assert (honest.metrics["test/accuracy"], wrong.metrics["test/accuracy"]) == (1, 0)


def test_a_saved_model_keeps_them_and_leaves_their_rows_for_review(fit, tmp_path):
    fit.pipeline.save(tmp_path / "model")
    texts = "zen waterproof mascara", "acme claw hammer xl", "sea kayak", "sonnet"
    table = answers(Pipeline.load(tmp_path / "model"), *texts, target_accuracy=0.6, explain=True)
    pd.testing.assert_frame_equal(table, answers(fit.pipeline, *texts, target_accuracy=0.6, explain=True))
    assert table["suggestion"].tolist()[:3] == ["Mascaras", "Hammers", "Kayaks"]
    assert table["status"].tolist() == ["review", "accepted", "review", "unfamiliar"]
    assert table["confidence"][0] > 0.6
    assert not fit.pipeline.name_only.chances([""])[1].any()
    assert table["words"][0].startswith("mascara")


def test_a_name_that_matches_nothing_changes_no_answer():
    listed, plain = (
        fitted(dataclasses.replace(CORPUS, taxonomy=taxonomy), "model=tfidf_lr").predictions
        for taxonomy in ({"Qwxz": ""}, None)
    )
    np.testing.assert_allclose(listed.confidence, plain.confidence, atol=1e-6)


def test_novelty_recovers_the_share_of_rows_without_a_labelled_class():
    random, classes = np.random.default_rng(0), np.repeat([0, 1, 2], 4000)
    shares = np.array([0, 0.4, 0.9])
    labelled = (random.random(len(classes)) > shares[classes]) & (random.random(len(classes)) < 0.5)
    start = Novelty(weights=np.ones(1), shifts=np.array([-6.0, 0, 0]), rate=0.3)
    found = start.refitted(np.zeros((len(classes), 1)), classes, labelled)
    np.testing.assert_allclose([*expit(found.shifts), found.rate], [*shares, 0.5], atol=0.03)


def test_given_labels_take_in_the_listed_classes():
    numbers = GivenLabels.of_classes({"2": 2, "10": 10}, "int64")
    assert numbers.including(["10", "2", "7"]).classes.tolist() == [2, 7, 10]
    assert numbers.including(["10", "2", "other"]).classes.tolist() == ["10", "2", "other"]
    assert GivenLabels.as_text(["b", "c"]).including(["b", "c", "a"]).classes.tolist() == ["a", "b", "c"]


def write_tables(labels):
    pd.DataFrame({"text": TEXTS, "label": labels}).to_csv("shop.csv", index=False)
    pd.DataFrame(TAXONOMY.items(), columns=["label", "description"]).to_csv("classes.csv", index=False)


@pytest.mark.slow
def test_label_suggests_them(lexigraph, store, capsys):
    write_tables(SHOWN)
    lexigraph("label", "shop.csv", "--run", "run", "dataset.taxonomy=classes.csv", "model=tfidf_lr")
    rows = [
        row for row, label in zip(rows_of("shop.labelled.csv"), TRUTH, strict=True) if label == "Mascaras"
    ]
    shown = {(row["label"], row["predicted"], row["suggestion"], row["status"]) for row in rows}
    assert shown == {("", "", "Mascaras", "review")}
    assert all("mascara" in row["words"] and not row["unfamiliar_group"] for row in rows)
    assert {row["nearest_label"] for row in rows} <= set(LABELLED)
    assert "Suggested for 112 rows by a class's name alone" in "".join(capsys.readouterr())
    assert "classes.csv" not in Path("run/model/parts.json").read_text()


def test_label_needs_no_labels_at_all(lexigraph):
    write_tables("")
    lexigraph("label", "shop.csv", "dataset.taxonomy=classes.csv")
    rows = rows_of("shop.labelled.csv")
    assert np.mean([row["suggestion"] == label for row, label in zip(rows, TRUTH, strict=True)]) > 0.8
    assert {(row["label"], row["predicted"], row["status"]) for row in rows} == {("", "", "review")}


def test_label_never_writes_over_the_taxonomy(lexigraph, capsys):
    write_tables("")
    before = Path("classes.csv").read_bytes()
    with pytest.raises(SystemExit):
        lexigraph("label", "shop.csv", "--output", "classes.csv", "dataset.taxonomy=classes.csv")
    assert Path("classes.csv").read_bytes() == before
