import dataclasses

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression

from lexigraph.core.errors import UserError
from lexigraph.training import dual, fit, memory
from lexigraph.training.dual import BIAS_FEATURE
from toys import fitted, toy_corpus

EXACT = ("optimizer.fewest_classes=2", "optimizer.residual=1e-4", "optimizer.passes=3000")


def noisy_corpus(multi_label=False):
    corpus = toy_corpus(multi_label=multi_label)
    corpus.labels[::7] = ["tools"] * len(corpus.labels[::7])
    return corpus


@pytest.fixture
def without_lightning(monkeypatch):
    monkeypatch.delattr(fit, "fit_network")


def hinge(logits, members):
    return (1 - (2 * members - 1) * logits).relu().square().sum()


@pytest.mark.usefixtures("without_lightning")
@pytest.mark.parametrize(
    ("model", "multi_label", "summed_loss", "start"),
    [
        ("tfidf_lr", False, lambda z, y: F.cross_entropy(z, y, reduction="sum"), torch.log),
        (
            "tfidf_lr",
            True,
            lambda z, y: F.binary_cross_entropy_with_logits(z, y, reduction="sum"),
            torch.logit,
        ),
        ("linear_svm", False, hinge, lambda shares: 2 * shares - 1),
        ("linear_svm", True, hinge, lambda shares: 2 * shares - 1),
    ],
)
def test_the_objective_is_flat_at_the_answer(model, multi_label, summed_loss, start):
    evaluation = fitted(noisy_corpus(multi_label), f"model={model}", "optimizer.c=2", *EXACT)
    pipeline, train = evaluation.pipeline, evaluation.split.rows("train")
    x = torch.from_numpy(evaluation.inputs.features[train].toarray())
    y = pipeline.task.indicators(torch.from_numpy(pipeline.task.encode(evaluation.labels[train]))).float()
    weight, bias = (part.detach().cpu().requires_grad_() for part in pipeline.learner.network.linear())
    drift = (bias - start((y.sum(0) + 0.1) / (len(y) + 0.2))) / BIAS_FEATURE
    (summed_loss(x @ weight + bias, y) + (weight.square().sum() + drift.square().sum()) / 4).backward()
    assert weight.abs().max() > 1
    assert max(weight.grad.abs().max(), bias.grad.abs().max()) < 0.01


@pytest.mark.usefixtures("without_lightning")
def test_the_defaults_come_close_to_scikit_learn(device):
    options = "optimizer.fewest_classes=2", f"trainer.accelerator={device.type}"
    evaluation = fitted(noisy_corpus(), "model=tfidf_lr", *options)
    train, x = evaluation.split.rows("train"), evaluation.inputs.features
    expected = LogisticRegression(C=10, tol=1e-6).fit(x[train], evaluation.labels[train]).predict_proba(x)
    (logits,) = evaluation.pipeline.learner.logits(evaluation.inputs, np.arange(x.shape[0]))
    assert np.abs(evaluation.pipeline.task.activate(logits).values - expected).mean() < 0.01


@pytest.mark.usefixtures("without_lightning")
def test_a_refit_learns_from_every_label():
    evaluation = fitted(toy_corpus(), "model=linear_svm", "optimizer.fewest_classes=2")
    evaluation.refit()
    probabilities = evaluation.pipeline.predict_proba(dataclasses.replace(evaluation.corpus, links={}))
    assert evaluation.pipeline.task.decide(probabilities)["predicted"] == evaluation.corpus.labels


@pytest.mark.parametrize(
    "change", ["loss=focal", "features=lda_quick", "model.layers=[4]", "optimizer.c=null", "patience=1"]
)
@pytest.mark.slow
def test_what_the_dual_cannot_solve_goes_to_lbfgs(change, monkeypatch):
    monkeypatch.delattr(dual, "_by_batches")
    evaluation = fitted(toy_corpus(), "model=tfidf_lr", "optimizer.fewest_classes=2", change)
    assert evaluation.score(evaluation.predict())["val/accuracy"] > 0.6


def test_an_unsolved_dual_leaves_no_trace_on_the_answer_of_lbfgs():
    gave_way, plain = (
        fitted(
            noisy_corpus(), "model=linear_svm", "trainer.accelerator=cpu", *options
        ).pipeline.learner.network
        for options in (["optimizer.fewest_classes=2", "optimizer.passes=1"], ["optimizer=lbfgs"])
    )
    np.testing.assert_allclose(gave_way.weight.detach(), plain.weight.detach(), atol=1e-4)


def test_a_refit_whose_dual_goes_unsolved_gets_a_whole_lbfgs():
    evaluation = fitted(
        noisy_corpus(), "model=tfidf_lr", "optimizer.fewest_classes=2", "optimizer.iterations=2"
    )
    plain = fitted(noisy_corpus(), "model=tfidf_lr", "optimizer.iterations=2")
    evaluation.pipeline.learner.optimizer.passes = 1
    plain.pipeline.learner.epochs = plain.pipeline.learner.optimizer.max_epochs
    for each in (evaluation, plain):
        each.refit()
    assert evaluation.pipeline.learner.epochs == plain.pipeline.learner.epochs > 1


@pytest.mark.usefixtures("without_lightning")
def test_the_dual_is_checked_for_what_it_needs_on_the_cpu(monkeypatch):
    duals = 4 * 168 * 3  # float32, training rows, classes
    options = "model=tfidf_lr", "optimizer.fewest_classes=2"
    monkeypatch.setattr(memory, "free_bytes", lambda device: duals if device.type == "cpu" else 0)
    fitted(toy_corpus(), *options)
    monkeypatch.setattr(memory, "free_bytes", lambda device: duals - 1)
    with pytest.raises(UserError, match="free on the CPU"):
        fitted(toy_corpus(), *options)
