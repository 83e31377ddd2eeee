"""What every option of the model group must do."""

import dataclasses
from functools import cache

import numpy as np
import pytest
import torch

from lexigraph.experiments.config.compatibility import declarations
from lexigraph.pipeline import Pipeline
from toys import fitted, settings_of, tiny_encoder, toy_corpus

SLOW = ("char_cnn", "transformer")
pytestmark = pytest.mark.parametrize(
    "model",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW))
        for name in declarations("model", "takes")
    ],
)


def options(model):
    """The model's own settings, with batches that suit a corpus of a few hundred rows."""
    settings = settings_of(f"model={model}")
    small = ["optimizer.batch_size=16", "trainer.max_epochs=12"] if settings.optimizer["batch_size"] else []
    if settings.features["gives"] == "subwords":
        small += [f"model.name={tiny_encoder()}", "optimizer.lr=3e-3"]
    return [f"model={model}", "trainer.accelerator=cpu", *small]


def with_own_split(corpus):
    return dataclasses.replace(
        corpus, splits=["test" if row % 5 == 0 else "train" for row in range(len(corpus))]
    )


def new_rows(count=12):
    """Texts that training never saw. Every other one links to training rows of its class."""
    corpus = toy_corpus(seed=1).take(np.arange(count)).without_labels()
    links = corpus.links["links"].matrix
    links.data[np.repeat(np.arange(count) % 2 == 1, np.diff(links.indptr))] = 0
    links.eliminate_zeros()
    return dataclasses.replace(corpus, ids=[f"new{row}" for row in range(count)])


@cache
def trained(model):
    return fitted(with_own_split(toy_corpus()), *options(model))


def test_learns_a_separable_corpus(model):
    evaluation = trained(model)
    assert evaluation.score(evaluation.predict())["test/accuracy"] >= 0.95


def test_labels_new_rows_with_and_without_links(model):
    pipeline = trained(model).pipeline
    predicted = pipeline.task.decide(pipeline.predict_proba(new_rows()))["predicted"]
    assert predicted == ["fruit", "tools", "birds"] * 4


def test_repeats_under_a_seed_whatever_the_test_labels(model):
    corpus = with_own_split(toy_corpus())
    corpus.labels[::5] = np.random.default_rng(0).permutation([*corpus.labels[5::5], "only in test"]).tolist()
    again, first = fitted(corpus, *options(model)).predict(), trained(model).predict()
    assert again.predicted.tolist() == first.predicted.tolist()
    np.testing.assert_array_equal(again.confidence, first.confidence)


def test_predicts_the_same_after_saving_and_loading(model, tmp_path):
    pipeline = trained(model).pipeline
    pipeline.save(tmp_path / "saved")
    loaded = Pipeline.load((tmp_path / "saved").rename(tmp_path / "moved"))
    np.testing.assert_allclose(
        loaded.predict_proba(new_rows()), pipeline.predict_proba(new_rows()), atol=1e-6
    )


def test_a_row_does_not_depend_on_the_rest_of_the_input(model):
    pipeline, rows = trained(model).pipeline, new_rows()
    rows.texts[2:5] = ["", "zzz 未知", "apple drill owl " * 40]
    alone = [pipeline.predict_proba(rows.take(np.array([row])))[0] for row in range(len(rows))]
    assert np.isfinite(alone).all()
    np.testing.assert_allclose(pipeline.predict_proba(rows), alone, atol=1e-4)


@pytest.mark.slow
def test_learns_several_labels_inductively_and_refits(model):
    evaluation = fitted(toy_corpus(multi_label=True), *options(model), "inductive=true")
    assert len(evaluation.inputs) == 192
    predictions = evaluation.predict()
    assert evaluation.score(predictions)["test/micro_f1"] >= 0.9
    assert "birds|fruit" in predictions.predicted[evaluation.absent]
    evaluation.refit()
    task = evaluation.pipeline.task
    predicted = task.decide(evaluation.pipeline.predict_proba(evaluation.corpus))["predicted"]
    assert task.score(evaluation.corpus.labels, predicted)["micro_f1"] >= 0.9


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_on_cuda_it_learns_as_on_a_cpu_and_its_model_moves_to_one(model, tmp_path):
    evaluation = fitted(with_own_split(toy_corpus()), *options(model), "trainer.accelerator=cuda")
    assert (evaluation.predict().predicted == trained(model).predict().predicted).mean() >= 0.95
    evaluation.pipeline.save(tmp_path / "saved")
    on_a_cpu = Pipeline.load(tmp_path / "saved").predict_proba(new_rows())
    np.testing.assert_allclose(on_a_cpu, evaluation.pipeline.predict_proba(new_rows()), atol=1e-2)
