from types import SimpleNamespace

import numpy as np
import pytest

from lexigraph.core.scores import Scores
from lexigraph.core.task import SingleLabel
from lexigraph.datasets.table_columns import Columns
from lexigraph.inference.answer import Answer, Standing
from lexigraph.inference.calibration import Calibration
from lexigraph.inference.confidence import Confidence
from lexigraph.inference.coverage import growth_needed, threshold_for, under_shift
from lexigraph.inference.drift import class_shift
from lexigraph.inference.familiarity import Familiarity
from lexigraph.inference.review import Review


def held_out(*groups):
    """Each group is (rows, their confidence, how many are right)."""
    confidences = np.concatenate([np.full(rows, confidence) for rows, confidence, _ in groups])
    return confidences, np.concatenate([np.arange(rows) < right for rows, _, right in groups])


def test_easy_rows_do_not_carry_hard_ones():
    # Together they are 95% right.
    assert threshold_for(0.9, *held_out((900, 0.99, 890), (100, 0.6, 60))) == pytest.approx(0.9)


def test_it_takes_enough_rows_to_vouch_for_a_target():
    # 0.92 × 0.08 / (0.975 - 0.92)² is 24.33 rows.
    assert threshold_for(0.95, *held_out((25, 0.975, 25))) == 0.95
    assert threshold_for(0.95, *held_out((24, 0.975, 24))) == np.inf
    assert growth_needed(0.95, *held_out((10, 0.975, 10))) == pytest.approx(2.433, abs=1e-3)
    assert growth_needed(0.95, *held_out((10, 0.5, 10))) == np.inf


def test_confidence_that_the_rows_refute_is_not_believed():
    assert threshold_for(0.9, *held_out((500, 0.99, 500), (500, 0.95, 350))) == 0.99


def test_a_shift_in_the_mix_of_classes_asks_for_more():
    random = np.random.default_rng(0)
    even, other, skewed = random.integers(0, 4, 4000), random.integers(0, 4, 4000), np.zeros(4000, int)
    assert class_shift(even, other) == pytest.approx(0, abs=0.002)
    assert class_shift(even, skewed) == pytest.approx(0.5, abs=0.02)  # the cosine is 1 / √4
    assert class_shift(np.arange(50), np.arange(50, 60)) == 0  # no class occurs twice, so nothing is known
    assert under_shift(0.9, 0) == pytest.approx(0.9)
    assert under_shift(0.9, 1 / 3) == pytest.approx(0.95)


def test_review_accepts_falls_back_to_an_ancestor_or_leaves_the_row():
    task = SingleLabel(
        classes=["Shop > Hair > Dye > Red", "Shop > Hair > Dye > Blue", "Shop > Hair > Gel", "Shop > Skin"]
    )
    linked, unlinked = (
        Calibration(temperature=1, confidences=confidences, right=right)
        for confidences, right in (held_out((99, 0.99, 99)), held_out((5, 0.99, 5)))
    )
    confidence = Confidence.of_calibrations(linked, unlinked)
    pipeline = SimpleNamespace(task=task, columns=Columns(), confidence=confidence, name_only_classes=[])
    review = Review(pipeline, 0.9)
    sure = [0.91, 0, 0, 0.09]
    probabilities = np.array(
        [sure, sure, [0.5, 0.1, 0.05, 0.35], [0.4, 0.2, 0.35, 0.05], [1, 0, 0, 0]], np.float32
    )
    rows = np.arange(5)
    standing = Standing(Familiarity.blank(5), rows == 1, rows == 4, np.ones(5), np.zeros(5, np.uint64))
    answer = Answer(Scores.of(probabilities), probabilities.max(1), standing, np.zeros(5, bool))
    columns = review.apply(answer, task.decide(probabilities))
    assert columns["predicted"].tolist() == [task.classes[0], "Shop > Hair > Dye", "", "Shop > Hair", ""]
    assert columns["status"].tolist() == ["accepted", "ancestor", "review", "ancestor", "unfamiliar"]
    assert columns["confidence"] == pytest.approx([0.91, 0.91, 0.5, 0.4, 1])
    assert columns["ancestor_confidence"] == pytest.approx([np.nan, 0.91, np.nan, 0.95, np.nan], nan_ok=True)
    assert set(columns["suggestion"]) == {task.classes[0]}
    assert "for any row without links" in review.notes()[0]

    # With Gel known by name only, its share no longer makes the fourth row sure of Hair.
    pipeline.task = SingleLabel(classes=[task.classes[place] for place in (0, 1, 3, 2)])
    pipeline.name_only_classes, probabilities = [task.classes[2]], probabilities[:, [0, 1, 3, 2]]
    answer = Answer(Scores.of(probabilities), answer.confidence, standing, answer.by_name)
    columns = Review(pipeline, 0.9).apply(answer, pipeline.task.decide(probabilities))
    assert columns["status"].tolist() == ["accepted", "ancestor", "review", "review", "unfamiliar"]
