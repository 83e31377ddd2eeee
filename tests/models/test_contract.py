"""Every option of the model group keeps the contract of `lexigraph.testing`."""

from functools import cache

import numpy as np
import pytest
import torch

from lexigraph.experiments.config.compatibility import declarations
from lexigraph.models.feed_forward import FeedForward
from lexigraph.pipeline import Pipeline
from lexigraph.testing import ModelContract, graph_corpus
from lexigraph.testing.contract import corpus_with_split, new_rows
from toys import settings_of, tiny_encoder

QUICK = ("stgcn", "tfidf_lr")
every_model = pytest.mark.parametrize(
    "model",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name not in QUICK))
        for name in declarations("model", "takes")
    ],
)


@cache
def contract(model):
    pretrained = settings_of(f"model={model}").features["gives"] == "subwords"
    small = [f"model.name={tiny_encoder()}", "optimizer.lr=3e-3"] if pretrained else []
    return ModelContract(f"model={model}", *small)


@pytest.mark.parametrize("check", ModelContract.checks())
@every_model
def test_contract(model, check):
    if check == "check_learns_what_only_the_links_tell" and not contract(model).reads_links:
        pytest.skip("it reads no links")
    getattr(contract(model), check)()


def test_the_texts_of_the_graph_corpus_tell_nothing():
    assert contract("tfidf_lr").fit(graph_corpus()).metrics["test/accuracy"] < 0.55


@pytest.mark.slow
def test_a_model_that_looks_at_its_batch_breaks_the_contract(monkeypatch):
    forward = FeedForward.forward
    monkeypatch.setattr(FeedForward, "forward", lambda *given: (rows := forward(*given)) - rows.mean(0))
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        ModelContract("model=swem", "model.layers=[8]").check_a_row_does_not_depend_on_the_rest_of_the_input()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@every_model
def test_on_cuda_it_learns_as_on_a_cpu_and_its_model_moves_to_one(model, tmp_path, monkeypatch):
    evaluation = contract(model).fit(corpus_with_split(), "trainer.accelerator=cuda")
    assert (evaluation.predictions.predicted == contract(model).trained.predictions.predicted).mean() >= 0.95
    evaluation.pipeline.save(tmp_path / "saved")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    on_a_cpu = Pipeline.load(tmp_path / "saved").predict_proba(new_rows())
    np.testing.assert_allclose(on_a_cpu, evaluation.pipeline.predict_proba(new_rows()), atol=1e-2)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("model", [name for name in declarations("model", "takes") if name != "auto"])
def test_on_cuda_a_deterministic_trainer_repeats_its_weights(model):
    options = "trainer.accelerator=cuda", "+trainer.deterministic=true"
    learners = (contract(model).fit(corpus_with_split(), *options).pipeline.learner for _ in range(2))
    first, second = (getattr(learner, "main", learner).network.state_dict() for learner in learners)
    torch.testing.assert_close(first, second, rtol=0, atol=0)
