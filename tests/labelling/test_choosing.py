import numpy as np
import pytest
from scipy.sparse import csr_array

from lexigraph.corpus import Corpus
from lexigraph.labelling import choosing
from lexigraph.labelling.choosing import label_next

SIZES = {"claw hammer": 12, "olive oil": 8, "wool sock": 4}
TEXTS = [f"{kind} {size}{kind[0]}" for kind, count in SIZES.items() for size in range(count)] + ["zzyzx"]


def table(texts, labels=None):
    return Corpus(ids=list(map(str, range(len(texts)))), texts=texts, labels=labels)


def kinds(picks):
    return [TEXTS[row].rpartition(" ")[0] for row in picks]


def test_the_first_batch_has_one_row_of_each_kind_and_the_commonest_first():
    assert kinds(label_next(table(TEXTS), None, 3, 0)) == list(SIZES)


def test_a_kind_that_has_a_label_waits():
    labels = ["tools"] + [""] * (len(TEXTS) - 1)
    assert kinds(label_next(table(TEXTS, labels), np.ones(len(TEXTS)), 2, 0)) == ["olive oil", "wool sock"]


def test_doubtful_rows_come_before_sure_ones():
    doubt = np.array([0.9 if "sock" in text else 0.05 for text in TEXTS])
    assert kinds(label_next(table(TEXTS), doubt, 1, 0)) == ["wool sock"]


def test_no_pick_is_labelled_blank_or_a_copy():
    corpus = table(["Red pen", "red  PEN!", "", " - ", "Blue ink", "blue ink.", "tape"], ["pens"] + [""] * 6)
    assert sorted(label_next(corpus, np.zeros(7), 10, 0)) == [4, 6]


def test_a_text_with_many_copies_counts_for_them_all():
    assert label_next(table(["nail", "tape", "glue", "TAPE", "Tape"]), None, 1, 0).tolist() == [1]


@pytest.mark.parametrize(("texts", "labels", "count"), [([], [], 5), (["a"], ["x"], 5), (["a"], [""], 0)])
def test_there_may_be_nothing_to_pick(texts, labels, count):
    assert label_next(table(texts, labels), None, count, 0).tolist() == []


def test_texts_without_terms_can_be_picked():
    assert sorted(label_next(table(["#", "+", "##"], ["", "", "x"]), np.ones(3), 5, 0)) == [0, 1]


def test_lazy_picks_are_those_of_working_out_every_gain():
    random = np.random.default_rng(0)
    helped = random.random((40, 40)) * (random.random((40, 40)) < 0.3)
    start, weights = random.random(40) / 2, random.random(40)
    expected, nearness = [], start
    for _ in range(8):
        expected.append((np.maximum(helped - nearness, 0) @ weights).argmax())
        nearness = np.maximum(nearness, helped[expected[-1]])
    assert choosing._greedy(csr_array(helped), start, weights, 8) == expected


def test_a_large_table_is_sampled_by_the_seed(monkeypatch):
    monkeypatch.setattr(choosing, "POOL", 15)
    one, again, other = (label_next(table(TEXTS), None, 3, seed).tolist() for seed in (0, 0, 1))
    assert one == again != other
    assert set(kinds(one)) == set(SIZES)


def test_a_sample_keeps_the_weight_of_light_and_heavy_rows():
    weights, random, totals = np.repeat([0.1, 1], 100), np.random.default_rng(0), np.zeros(200)
    for _ in range(500):
        places, sampled = choosing._sample(weights, 40, random)
        totals[places] += sampled / 500
    assert totals.reshape(2, -1).sum(1) == pytest.approx([10, 100], rel=0.06)
