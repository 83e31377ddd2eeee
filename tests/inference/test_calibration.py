import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from lexigraph.core.platt import Platt
from lexigraph.core.scores import Scores
from lexigraph.core.task import MultiLabel, SingleLabel
from lexigraph.corpus import Corpus, Relation
from lexigraph.inference.calibration import Calibration, with_top
from lexigraph.inference.explain import explanations
from lexigraph.inference.familiarity import Familiarity
from toys import fitted, toy_corpus


def calibrated(task, logits, targets, tune, familiarity=None):
    labels = csr_array(task.indicators(targets).float().numpy())
    return Calibration.fit(
        task, Scores.of(logits), labels, familiarity or Familiarity.blank(len(logits)), tune
    )


def test_the_temperature_undoes_a_known_overconfidence():
    torch.manual_seed(0)
    logits = 2 * torch.randn(5000, 4)
    targets = torch.distributions.Categorical(logits=logits).sample()
    calibration = calibrated(SingleLabel(classes=list("abcd")), 3 * logits, targets, True)
    assert calibration.temperature == pytest.approx(3, rel=0.05)
    assert calibration.confidences.mean() == pytest.approx(calibration.right.mean(), abs=0.02)


def test_a_few_right_answers_are_not_certainty():
    calibration = calibrated(SingleLabel(classes=["a", "b"]), 9 * torch.eye(2), torch.arange(2), True)
    assert calibration.confidences == pytest.approx([0.84, 0.84], abs=0.02)


def explained(model, text, **links):
    pipeline = fitted(toy_corpus(), f"model={model}").pipeline
    row = Corpus(ids=["new"], texts=[text], links=links)
    return {
        name: cells[0]
        for name, cells in explanations(pipeline, row, next(pipeline.new_probabilities(row))).items()
    }


def test_an_explanation_names_the_deciding_word():
    assert explained("tfidf_lr", "small old Hammer")["words"].startswith("hammer (+")


def test_an_explanation_names_neighbours_with_their_labels():
    corpus = toy_corpus()
    tools = next(
        row for row in fitted(corpus, "model=tfidf_lr").split.rows("train") if corpus.labels[row] == "tools"
    )
    link = Relation.of_links([f"r{tools}", "new"], np.array([0]), np.array([1])).take(np.array([1]))
    assert explained("stgcn", "small", links=link)["neighbours"].startswith(f"r{tools}: tools (+")


def test_an_explanation_names_the_hybrids_topics():
    assert "(+" in explained("hybrid", "hammer drill saw clamp")["topics"]


def test_the_top_class_is_corrected_and_the_others_share_the_rest():
    task, empty = SingleLabel(classes=list("abc")), np.empty(0)
    calibration = Calibration(temperature=1, confidences=empty, right=empty, top=Platt(slope=0.5))
    # Odds of 9 become 3.
    corrected = calibration.apply(
        task, Scores.of(torch.tensor([[0.08, 0.9, 0.02]]).log()), Familiarity.blank(1)
    )[0].values
    assert corrected[0] == pytest.approx([0.2, 0.75, 0.05])
    calibration.top = Platt(slope=0.1, shift=-2)
    logits = 100 * torch.randn(500, 3, generator=torch.Generator().manual_seed(0))
    corrected = calibration.apply(task, Scores.of(logits), Familiarity.blank(500))[0].values
    assert corrected.argmax(1).tolist() == logits.argmax(1).tolist()
    assert corrected.sum(1) == pytest.approx(1, abs=1e-5)


def test_platt_scaling_finds_a_known_line():
    random = np.random.default_rng(0)
    stated = random.normal(0, 3, 20_000)
    platt = Platt.fit(stated, random.random(20_000) < 1 / (1 + np.exp(-0.4 * stated - 0.7)))
    assert (platt.slope, platt.shift) == pytest.approx((0.4, 0.7), abs=0.04)


def test_labels_that_always_come_together_are_not_doubted_twice():
    torch.manual_seed(0)
    logit = 2 * torch.randn(5000, 1)
    always, together = torch.ones(5000, 1), torch.rand(5000, 1) < logit.sigmoid()
    logits = torch.cat([20 * always, logit, logit], 1)
    targets = torch.cat([always.bool(), together, together], 1)
    calibration = calibrated(MultiLabel(classes=list("abc"), separator="|"), logits, targets, True)
    assert calibration.confidences.mean() == pytest.approx(calibration.right.mean(), abs=0.01)


def test_confidence_learns_that_far_rows_are_less_often_right():
    random, task = np.random.default_rng(0), SingleLabel(classes=list("ab"))
    nearness = random.choice([0.1, 0.9], 8000).astype(np.float32)
    familiarity = Familiarity(np.zeros(8000, int), nearness, np.ones(8000, np.float32))
    targets = torch.from_numpy(random.random(8000) > np.where(nearness > 0.5, 0.95, 0.6)).long()
    logits = torch.tensor([[2.0, 0.0]]).repeat(8000, 1)
    _, confidence = calibrated(task, logits, targets, True, familiarity).apply(
        task, Scores.of(logits), familiarity
    )
    assert [confidence[nearness < 0.5].mean(), confidence[nearness > 0.5].mean()] == pytest.approx(
        [0.6, 0.95], abs=0.02
    )


def test_a_confidence_can_be_set_without_changing_the_order():
    scores = Scores.of(np.array([[0.6, 0.3, 0.1]] * 3, np.float32))
    raised, lowered, flat = with_top(scores, np.array([0.9, 0.4, 0.1]))
    assert raised == pytest.approx([0.9, 0.075, 0.025])
    assert lowered == pytest.approx([0.4, 0.325, 0.275])
    assert flat[0] > flat[1] > flat[2] > 0.33
