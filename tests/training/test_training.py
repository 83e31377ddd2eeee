import dataclasses
import re

import numpy as np
import pytest
import torch

from lexigraph.core.errors import TooLargeError, UserError, explained
from lexigraph.corpus import Relation
from lexigraph.experiments.config import wiring
from lexigraph.experiments.splits import split_corpus
from lexigraph.training import memory
from toys import fitted, settings_of, toy_corpus


def noisy_corpus():
    corpus = toy_corpus()
    corpus.labels[::4] = ["tools"] * 60
    return corpus


def train(*overrides, stop_after=None, checkpoints=None):
    """The epochs that were reported, and the logits of the validation rows."""
    settings, corpus, epochs = (
        settings_of("trainer.accelerator=cpu", "fallback=none", *overrides),
        noisy_corpus(),
        [],
    )

    def on_epoch(epoch):
        epochs.append(epoch)
        if len(epochs) == stop_after:
            raise KeyboardInterrupt

    pipeline, split = wiring.pipeline(settings), split_corpus(corpus, (0.7, 0.3, 0), 0)
    runtime = dataclasses.replace(
        wiring.runtime(settings), on_epoch=on_epoch, checkpoints=checkpoints, checkpoint_seconds=0
    )
    inputs = pipeline.fit(corpus, split.rows("train"), split.rows("val"), runtime)
    (logits,) = pipeline.learner.logits(inputs, split.rows("val"))
    labels = pipeline.task.label_matrix([corpus.labels[row] for row in split.rows("val")])
    return epochs, pipeline.task.log_losses(pipeline.task.activate(logits), labels.toarray()).mean()


def test_it_stops_after_the_patience_and_restores_the_best_weights():
    epochs, loss = train("model=stgcn", "patience=7", "trainer.precision=32-true")
    losses = [epoch["val/loss"] for epoch in epochs]
    assert len(losses) == np.argmin(losses) + 1 + 7
    assert loss == pytest.approx(min(losses), rel=1e-4)


@pytest.mark.parametrize(
    "options", [["model=stgcn"], ["model=swem", "optimizer.batch_size=64"], ["model=hybrid"]]
)
@pytest.mark.slow
def test_an_interrupted_fit_goes_on_as_if_undisturbed(options, tmp_path):
    options = [*options, "trainer.max_epochs=5"]
    whole, whole_loss = train(*options)
    with pytest.raises(KeyboardInterrupt):
        train(*options, stop_after=2, checkpoints=tmp_path)
    assert len(list(tmp_path.glob("*.ckpt"))) == 1
    resumed, loss = train(*options, checkpoints=tmp_path)
    assert [epoch["train/loss"] for epoch in resumed] == [epoch["train/loss"] for epoch in whole]
    assert loss == whole_loss


def test_lbfgs_sees_one_dropout_mask_throughout_a_step(monkeypatch):
    from lexigraph.models.hybrid import Hybrid

    draws, forward = [], Hybrid.forward

    def watched(network, batch):
        if network.training:
            draws.append(torch.rand(()).item())
        return forward(network, batch)

    monkeypatch.setattr(Hybrid, "forward", watched)
    train("model=hybrid", "trainer.max_epochs=2")
    assert len(draws) > 10
    assert len(set(draws)) == 2


def test_a_loss_that_goes_nan_is_an_error():
    with pytest.raises(UserError, match=r"NaN or infinite in epoch \d+\. Lower optimizer.lr"):
        fitted(toy_corpus(), "model=stgcn", "optimizer.lr=1e30")


def test_a_job_too_large_for_the_memory_says_so_before_training(monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda device: 1000)
    with pytest.raises(UserError, match=r"needs at least .* Set a smaller"):
        fitted(toy_corpus(), "model=stgcn")


def test_rows_without_a_label_stay_in_the_graph_and_are_predicted():
    corpus, truth = toy_corpus(), toy_corpus().labels
    corpus.labels[:120] = [""] * 120
    evaluation = fitted(corpus, "model=stgcn", "score_test=false")
    predictions = evaluation.predict()
    assert predictions.predicted[:120].tolist() == truth[:120]
    assert {name.partition("/")[0] for name in evaluation.metrics} == {"val", "unlabelled"}


@pytest.mark.parametrize("model", ["stgcn", "auto"])
@pytest.mark.slow
def test_a_row_without_links_gets_one_answer_in_the_table_and_as_a_new_text(model):
    corpus = noisy_corpus()
    corpus.labels[-30:] = [""] * 30
    corpus.texts[:210:2] = ["small"] * 105  # so that the links earn their trust
    pairs = corpus.links["links"].matrix[:210, :210].tocoo()
    corpus.links = {"links": Relation.of_links(corpus.ids, pairs.row, pairs.col)}
    evaluation, rows = fitted(corpus, f"model={model}"), np.arange(210, 240)
    pipeline = evaluation.pipeline
    assert pipeline.confidence.unlinked_calibration is not pipeline.confidence.calibration
    in_the_table = next(pipeline.answers(evaluation.inputs, rows)).probabilities.values
    np.testing.assert_allclose(in_the_table, pipeline.predict_proba(corpus.take(rows)), atol=1e-4)


@pytest.mark.slow
def test_new_links_must_name_one_of_several_relations():
    corpus = toy_corpus()
    corpus.links = dict.fromkeys(["viewed", "bought"], corpus.links["links"])
    with pytest.raises(UserError, match="knows the relations viewed, bought"):
        fitted(corpus, "model=auto").pipeline.predict_proba(toy_corpus())


def test_own_words_are_mixed_in_for_new_texts_and_not_for_nodes():
    evaluation = fitted(noisy_corpus(), "model=sgc")
    learner, nodes, rows = evaluation.pipeline.learner, evaluation.inputs, np.arange(5)
    np.testing.assert_array_equal(
        next(learner.logits(nodes, rows)).values, next(learner.main.logits(nodes, rows)).values
    )
    new = evaluation.pipeline.new_inputs(toy_corpus(seed=1))
    graph, words = next(learner.main.new_logits(new)), next(learner.fallback.new_logits(learner.alone(new)))
    mixed, logits = 0.2 * graph.values + 0.8 * words.values, next(learner.new_logits(new)).values
    np.testing.assert_allclose(next(learner.explained_logits(new)).values, mixed, atol=1e-5)
    np.testing.assert_array_equal(logits.argsort(1), mixed.argsort(1))
    np.testing.assert_array_equal(np.sort(logits, 1), np.sort(words.values, 1))


def test_lbfgs_starts_each_batch_without_a_history():
    optimizer = wiring.pipeline(
        settings_of("model=tfidf_lr", "optimizer.batch_size=8", "optimizer.iterations=2")
    ).learner.optimizer
    layer = torch.nn.Linear(3, 1)
    stepper = optimizer.create(layer)

    def objective():
        stepper.zero_grad()
        (loss := (layer.weight * torch.tensor([1, 5, 30]) - 9).square().sum()).backward()
        return loss

    for _ in range(3):
        stepper.step(objective)
        assert stepper.state[layer.weight]["n_iter"] <= 2


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ("stgcn", "optimizer.batch_size, model.hidden or features.dimensions"),
        ("gin", "optimizer.batch_size, model.layers, model.hidden, model.neighbours or features.dimensions"),
        ("tfidf_lr", "optimizer.batch_size or features.max_words"),
        ("sgc", "optimizer.batch_size, model.max_weights or graph.max_words"),
        ("transformer", "optimizer.batch_size or features.max_length"),
        ("auto", "model.ngrams.max_terms, model.candidates, .* or features.dimensions"),
    ],
)
def test_the_advice_on_memory_names_the_settings_of_the_model_in_use(model, advice):
    config = vars(settings_of(f"model={model}"))
    for error in (MemoryError(), torch.OutOfMemoryError("CUDA out of memory"), TooLargeError("Too large.")):
        assert re.search(rf"\. Set a smaller {advice}\.$", explained(error, config))
    assert "Set a smaller" not in explained(MemoryError())
