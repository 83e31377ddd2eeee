"""A few listed classes must give what the same scores do when every class is written out."""

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from sklearn.metrics import accuracy_score, f1_score, ndcg_score

from lexigraph.core.metrics import level_matches, set_scores
from lexigraph.core.scores import REST, Scores
from lexigraph.core.task import MultiLabel, SingleLabel
from lexigraph.inference import calibration
from lexigraph.inference.calibration import Calibration
from lexigraph.inference.familiarity import Familiarity

CLASSES = [f"c{number:02}" for number in range(12)]


def drawn(seed, rows=300):
    random = np.random.default_rng(seed)
    classes = np.array([[*random.permutation(12)[:4], REST] for _ in range(rows)])
    values = np.column_stack([random.uniform(-2, 4, (rows, 4)), np.full(rows, -4)]).astype(np.float32)
    return Scores(values, classes, 12), random


@pytest.mark.parametrize("task", [SingleLabel(classes=CLASSES), MultiLabel(classes=CLASSES, separator="|")])
@pytest.mark.parametrize("seed", range(3))
def test_listed_scores_are_calibrated_decided_and_scored_as_dense_ones(task, seed, monkeypatch):
    monkeypatch.setattr(calibration, "TEMPERATURES", (1.5, 1.5))  # its search would magnify rounding
    listed, random = drawn(seed)
    likely = np.argsort(-listed.dense() - random.gumbel(size=(300, 12)), 1)[:, : 1 if task.exclusive else 2]
    labels = ["|".join(CLASSES[number] for number in row) for row in likely]
    found = []
    for logits in (listed, Scores.of(listed.dense())):
        blank = Familiarity.blank(300)
        fitted = Calibration.fit(task, logits, task.label_matrix(labels), blank, True)
        probabilities, _ = fitted.apply(task, logits, blank)
        groups = csr_array(np.eye(3, dtype=np.float32)[np.arange(12) % 3])
        decisions = task.decide(probabilities, 3)
        numbers = [probabilities.dense(), probabilities.sums(groups), probabilities.of_class(5)]
        numbers += [
            decisions["confidence"],
            decisions["confidence_3"],
            task.row_scores(probabilities, labels)["loss"],
        ]
        found.append((numbers, decisions["predicted"], decisions["predicted_3"]))
    assert found[0][1:] == found[1][1:]
    for ours, dense in zip(found[0][0], found[1][0], strict=True):
        np.testing.assert_allclose(ours, dense, atol=2e-3)


def test_the_loss_of_columns_is_torchs_own():
    listed, random = drawn(0)
    dense, targets = torch.from_numpy(listed.dense()), torch.from_numpy(random.integers(12, size=300))
    labels = csr_array(np.eye(12, dtype=np.float32)[targets])
    arguments = [torch.from_numpy(each) for each in (listed.values, listed.hits(labels), listed.sizes)]
    softmax = torch.nn.functional.cross_entropy(dense, targets, reduction="none")
    sigmoid = torch.nn.functional.binary_cross_entropy_with_logits(
        dense, torch.eye(12)[targets], reduction="none"
    )
    torch.testing.assert_close(SingleLabel(classes=CLASSES).column_losses(*arguments), softmax)
    torch.testing.assert_close(
        MultiLabel(classes=CLASSES, separator="|").column_losses(*arguments), sigmoid.sum(1)
    )


def test_more_classes_than_are_listed_can_be_ranked():
    scores = Scores(np.array([[0.25, 0.5, 0.0625]], np.float32), np.array([[0, 2, REST]]), 6)
    classes, values = scores.ranked(4)
    assert (classes.tolist(), values.tolist()) == ([[2, 0, 1, 3]], [[0.5, 0.25, 0.0625, 0.0625]])


def test_metrics_of_several_labels_are_scikit_learns():
    task, random = MultiLabel(classes=CLASSES, separator="|"), np.random.default_rng(0)
    given, chances = random.random((200, 12)) < 0.2, random.random((200, 12), np.float32)
    given[:, 0] |= ~given.any(1)
    answered = np.where(random.random((200, 12)) < 0.9, given, chances > 0.5)
    labels, predicted = (["|".join(np.array(CLASSES)[row]) for row in side] for side in (given, answered))
    expected = {f"{mean}_f1": f1_score(given, answered, average=mean) for mean in ("macro", "micro")}
    assert set_scores(labels, predicted, "|") == pytest.approx(
        expected | {"accuracy": accuracy_score(given, answered)}
    )
    assert task.row_scores(Scores.of(chances), labels)["ndcg_at_5"].mean() == pytest.approx(
        ndcg_score(given, chances, k=5)
    )


def test_a_label_that_training_never_saw_lowers_the_ranking_scores():
    task = MultiLabel(classes=["a", "b"], separator="|")
    scores = task.row_scores(Scores.of(np.array([[0.9, 0.2]], np.float32)), ["b|new"])
    second = 1 / np.log2(3)
    assert [
        scores[name].item() for name in ("precision_at_1", "precision_at_5", "ndcg_at_5")
    ] == pytest.approx([0, 0.2, second / (1 + second)])


def test_paths_are_scored_at_each_level():
    labels, predicted = ["a > b > c", "a > b > c", "a > d", "e"], ["a > b > x", "a > d", "a > d", "a > d"]
    assert [each.mean() for each in level_matches(labels, predicted, ">").values()] == [0.75, 0.5, 0.25]
    assert level_matches(labels, predicted, None) == {}


def test_a_class_that_is_mixed_in_takes_the_least_likely_place():
    scores = Scores(np.array([[0.5, 0.1, 0.3, 0.05]], np.float32), np.array([[4, 1, 2, -1]]), 5)
    mixed = scores.mixed_with(csr_array(np.array([[0.5, 0, 0.5, 0, 0]])), 0.8)
    assert mixed.dense()[0] == pytest.approx([0.42, 0.01, 0.46, 0.01, 0.1])
