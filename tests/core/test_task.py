import numpy as np
import pytest

from lexigraph.core.errors import UserError
from lexigraph.core.platt import Platt
from lexigraph.core.scores import Scores
from lexigraph.core.task import task_for


def test_a_label_that_training_never_saw_counts_as_wrong():
    task = task_for(["a", "b", ""], None)
    scores = task.score(["a", "a", "b", "new"], ["a", "b", "b", "b"])
    assert scores == pytest.approx({"accuracy": 0.5, "micro_f1": 0.5, "macro_f1": (2 / 3 + 1 / 2 + 0) / 3})
    losses = task.row_scores(Scores.of(np.array([[0.25, 0.75]] * 2)), ["a", "new"])["loss"]
    np.testing.assert_allclose(losses, -np.log([0.25, 1e-7]))


def test_several_labels_are_scored_as_sets():
    scores = task_for(["a|b", "c"], "|").score(["b | a", "c|new"], ["a|b", "c"])
    assert scores == pytest.approx({"accuracy": 0.5, "micro_f1": 6 / 7, "macro_f1": 3 / 4})


def test_the_threshold_is_tuned_and_a_row_always_gets_a_label():
    task = task_for(["a|b|c"], "|")
    task.tune(
        Scores.of(np.array([[0.9, 0.305, 0.1], [0.1, 0.2, 0.8]], np.float32)), task.encode(["a|b", "c"])
    )
    assert task.threshold == 0.3
    task.whole_set = Platt()
    decisions = task.decide(np.array([[0.5, 0.4, 0.1], [0.1, 0.2, 0.05]], np.float32), top=2)
    assert decisions["predicted"] == ["a|b", "b"]
    assert decisions["confidence"][0] == pytest.approx(0.5 * 0.4 * 0.9)
    assert decisions["predicted_2"] == ["b", "a"]


def test_one_class_is_refused():
    with pytest.raises(UserError, match="at least two classes"):
        task_for(["a", "a"], None)


def test_a_tie_goes_the_same_way_however_many_labels_are_asked_for():
    task, even = task_for(map(str, range(40)), None), np.full((1, 40), 1 / 40, np.float32)
    assert task.decide(even)["predicted"] == task.decide(even, top=3)["predicted"] == ["0"]
