from collections import Counter

import numpy as np
import pytest

from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus
from lexigraph.experiments.splits import split_corpus

SHARES = (0.7, 0.1, 0.2)


def corpus_of(labels, **more):
    ids = list(map(str, range(len(labels))))
    return Corpus(ids=ids, labels=labels, **{"texts": ids} | more)


@pytest.mark.parametrize("seed", range(5))
def test_shares_are_exact_and_a_class_of_two_rows_or_more_trains(seed):
    labels = [f"class{number}" for number in np.random.default_rng(seed).zipf(1.5, 1000)]
    names = split_corpus(corpus_of([*labels, "", ""]), SHARES, seed).names
    assert Counter(names.tolist()) == {"train": 700, "val": 100, "test": 200, "unlabelled": 2}
    counts = Counter(labels)
    trained = {label for label, name in zip(labels, names, strict=False) if name == "train"}
    assert trained >= {label for label in counts if counts[label] > 1}
    alone = [name for label, name in zip(labels, names, strict=False) if counts[label] == 1]
    assert alone.count("test") / len(alone) == pytest.approx(0.2, abs=0.12)


@pytest.mark.parametrize("seed", range(5))
def test_copies_stay_together_however_they_are_typed(seed):
    spellings = ["Thing {}, large", "thing {} LARGE", " thing  {} - large.", "ｔｈｉｎｇ {} large"]
    texts = [spelling.format(number) for number in range(100) for spelling in spellings]
    names = split_corpus(corpus_of(["a"] * 200 + ["b"] * 200, texts=texts), SHARES, seed).names.reshape(
        100, 4
    )
    assert (names == names[:, :1]).all()
    assert Counter(names[:, 0].tolist()) == {"train": 70, "val": 10, "test": 20}


def test_a_copy_joins_two_groups():
    texts, groups = list(map(str, range(100))), [f"group{row // 2}" for row in range(100)]
    texts[2::4] = texts[::4]
    names = split_corpus(corpus_of(["a"] * 100, texts=texts, groups=groups), SHARES, 0).names.reshape(25, 4)
    assert (names == names[:, :1]).all()


@pytest.mark.parametrize("seed", range(5))
def test_one_text_in_half_the_rows_leaves_no_split_empty(seed):
    texts = ["n/a"] * 100 + list(map(str, range(100)))
    names = split_corpus(corpus_of(["a"] * 100 + ["a", "b"] * 50, texts=texts), SHARES, seed).names
    assert Counter(names.tolist()) == {"train": 140, "val": 20, "test": 40}


def test_a_placeholder_that_every_class_has_is_no_copy():
    texts = ["n/a"] * 100 + list(map(str, range(100)))
    assert set(split_corpus(corpus_of(["a", "b"] * 100, texts=texts), SHARES, 0).names[:100]) == {
        "train",
        "val",
        "test",
    }


@pytest.mark.parametrize("texts", [["plum", "owl"] * 50, [""] * 100])
def test_a_few_texts_or_blank_ones_are_split_by_rows(texts):
    names = split_corpus(corpus_of(["a", "b"] * 50, texts=texts), SHARES, 0).names
    assert Counter(names.tolist()) == {"train": 70, "val": 10, "test": 20}


def test_the_seed_decides():
    first, again, other = (
        split_corpus(corpus_of(["a", "b"] * 50), SHARES, seed).names.tolist() for seed in (0, 0, 1)
    )
    assert first == again != other


def test_groups_stay_together():
    groups = [f"group{row // 4}" if row < 200 else "" for row in range(300)]
    names = split_corpus(corpus_of(["a", "b"] * 150, groups=groups), SHARES, 0).names
    assert all(len(set(names[row : row + 4])) == 1 for row in range(0, 200, 4))
    assert set(names[200:]) == {"train", "val", "test"}


def test_a_datasets_own_split_is_kept_and_validation_is_cut_from_train():
    names = split_corpus(corpus_of(["a", "b"] * 60, splits=["train"] * 100 + ["test"] * 20), SHARES, 0).names
    assert Counter(names[:100].tolist()) == {"train": 90, "val": 10}
    assert set(names[100:]) == {"test"}


def test_the_test_share_may_be_zero():
    assert Counter(split_corpus(corpus_of(["a", "b"] * 15), (0.9, 0.1, 0), 0).names.tolist()) == {
        "train": 27,
        "val": 3,
    }


@pytest.mark.parametrize(
    ("corpus", "shares", "empty"),
    [
        (corpus_of(["a", "b", "a"]), SHARES, "val"),
        (corpus_of(["a", "b"] * 50), (0, 0.5, 0.5), "train"),
        (corpus_of(["a", "b"], splits=["test", "test"]), SHARES, "train"),
    ],
)
def test_an_empty_split_is_refused(corpus, shares, empty):
    with pytest.raises(UserError, match=f"The {empty} split is empty"):
        split_corpus(corpus, shares, 0)


def test_rows_with_many_labels_are_in_every_split():
    random = np.random.default_rng(0)
    sizes = random.integers(1, 5, 2000)
    labels = ["|".join(map(str, random.choice(40, size, replace=False))) for size in sizes]
    split = split_corpus(corpus_of(labels, label_separator="|"), SHARES, 0)
    assert [sizes[split.rows(name)].mean() for name in ("train", "val", "test")] == pytest.approx(
        [2.5] * 3, abs=0.2
    )


def test_a_split_column_that_parts_a_group_is_refused():
    corpus = corpus_of(["a", "b"] * 15, splits=["train"] * 29 + ["test"], groups=["g", *[""] * 28, "g"])
    with pytest.raises(UserError, match="group 'g' has rows in both"):
        split_corpus(corpus, SHARES, 0)
