from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from lexigraph.core.platt import Platt
from lexigraph.core.scores import Scores
from lexigraph.core.task import MultiLabel, SingleLabel
from lexigraph.corpus import Corpus, Relation
from lexigraph.datasets.table_columns import Columns
from lexigraph.inference.calibration import Calibration
from lexigraph.inference.coverage import threshold_for
from lexigraph.inference.explain import explanations
from lexigraph.inference.review import Review
from lexigraph.pipeline import Answer
from toys import fitted, toy_corpus


def calibrated(task, logits, targets, tune):
    return Calibration.fit(task, Scores.of(logits), csr_array(task.indicators(targets).float().numpy()), tune)


def test_the_temperature_undoes_a_known_overconfidence():
    torch.manual_seed(0)
    logits = 2 * torch.randn(5000, 4)
    targets = torch.distributions.Categorical(logits=logits).sample()
    calibration = calibrated(SingleLabel(classes=list("abcd")), 3 * logits, targets, True)
    assert calibration.temperature == pytest.approx(3, rel=0.05)
    assert calibration.confidences.mean() == pytest.approx(calibration.right.mean(), abs=0.02)


def test_a_few_right_answers_are_not_certainty():
    calibration = calibrated(SingleLabel(classes=["a", "b"]), 9 * torch.eye(2), torch.arange(2), True)
    assert calibration.confidences == pytest.approx([0.875, 0.875], abs=0.01)


def test_the_threshold_allows_for_luck():
    confidences = np.linspace(1, 0, 101)
    # 30 right of 32 is 93.75%, and a standard error below that is 88%. Of 31, it is 91.9%.
    assert threshold_for(0.9, confidences, np.arange(101) < 30) == confidences[30]
    assert threshold_for(0.9, confidences, np.arange(101) < 5) == np.inf


def test_review_accepts_falls_back_to_an_ancestor_or_leaves_the_row():
    task = SingleLabel(
        classes=["Shop > Hair > Dye > Red", "Shop > Hair > Dye > Blue", "Shop > Hair > Gel", "Shop > Skin"]
    )
    sure_from = lambda least: SimpleNamespace(confidences=np.full(99, least), right=np.ones(99, bool))  # noqa: E731
    review = Review(
        SimpleNamespace(
            task=task, columns=Columns(), calibration=sure_from(0.8), unlinked_calibration=sure_from(0.9)
        ),
        0.9,
    )
    probabilities = np.array(
        [[0.85, 0, 0, 0.15], [0.85, 0, 0, 0.15], [0.5, 0.45, 0.05, 0], [0.4, 0.2, 0.35, 0.05]], np.float32
    )
    columns = review.apply(
        Answer(Scores.of(probabilities), np.array([False, True, False, False])), task.decide(probabilities)
    )
    assert columns["predicted"].tolist() == [task.classes[0], "", "Shop > Hair > Dye", "Shop > Hair"]
    assert columns["status"].tolist() == ["accepted", "review", "ancestor", "ancestor"]
    assert columns["confidence"] == pytest.approx([0.85, 0.85, 0.95, 0.95])
    assert set(columns["suggestion"]) == {task.classes[0]}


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
    corrected = calibration.probabilities(task, Scores.of(torch.tensor([[0.08, 0.9, 0.02]]).log())).values
    assert corrected[0] == pytest.approx([0.2, 0.75, 0.05])
    calibration.top = Platt(slope=0.1, shift=-2)
    logits = 100 * torch.randn(500, 3, generator=torch.Generator().manual_seed(0))
    corrected = calibration.probabilities(task, Scores.of(logits)).values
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
