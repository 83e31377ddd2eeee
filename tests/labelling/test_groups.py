import numpy as np
import pytest

from lexigraph.corpus import Corpus
from lexigraph.labelling.groups import unfamiliar_groups

KNOWN = 400


def catalogue(new_texts, confidence=0.3, unfamiliar=False, labels=()):
    """Rows of four known kinds, half of them labelled, and then the new ones."""
    random = np.random.default_rng(0)
    kinds = ["shampoo", "soap", "polish", "comb"] * (KNOWN // 4)
    texts = [f"brand{random.integers(30)} {kind} no{row}" for row, kind in enumerate(kinds)] + new_texts
    given = [*kinds[: KNOWN // 2], *[""] * (KNOWN // 2), *labels]
    corpus = Corpus(ids=texts, texts=texts, labels=given + [""] * (len(texts) - len(given)))
    flags = (np.arange(len(texts)) >= KNOWN) & unfamiliar
    return corpus, flags, np.concatenate([random.uniform(0.5, 1, KNOWN), np.full(len(new_texts), confidence)])


def products(kind, count):
    return [f"{kind[0]}brand{row % 9}, {kind}, {row}" for row in range(count)]


def test_doubtful_rows_of_missing_kinds_are_grouped_and_named():
    groups = unfamiliar_groups(*catalogue(products("Mascara", 30) + products("Body Wash", 40)))
    assert [group.name for group in groups] == ["body wash", "mascara"]
    assert sorted(groups[1].rows) == list(range(KNOWN, KNOWN + 30))


def test_unfamiliar_rows_are_grouped_however_sure_the_model_is():
    assert not unfamiliar_groups(*catalogue(products("mascara", 30), 0.9))
    assert len(unfamiliar_groups(*catalogue(products("mascara", 30), 0.9, unfamiliar=True))) == 1


def test_a_missing_kind_may_be_most_of_the_table():
    assert [len(group.rows) for group in unfamiliar_groups(*catalogue(products("mascara", 2000)))] == [2000]


def test_a_doubtful_kind_with_its_share_of_labels_is_not_missing():
    assert not unfamiliar_groups(*catalogue(products("mascara", 60), labels=["eyes", "gifts"] * 12))


def test_a_small_kind_is_not_called_missing_where_labels_are_scarce():
    corpus, flags, confidence = catalogue(products("mascara", 30))
    corpus.labels[12:] = [""] * (len(corpus) - 12)
    assert not unfamiliar_groups(corpus, flags, confidence)


def test_scattered_rows_make_no_group():
    random = np.random.default_rng(0)
    texts = [" ".join(f"word{number}" for number in random.integers(300, size=4)) for _ in range(100)]
    assert not unfamiliar_groups(*catalogue(texts + [""] * 20, 0.05, unfamiliar=True))


def test_a_word_on_rows_that_are_unlike_each_other_makes_no_group():
    corpus, flags, confidence = catalogue([])
    marked = np.arange(KNOWN - 30, KNOWN)
    for row in range(KNOWN):
        corpus.texts[row] += f" line{row % 40} range{row % 40}" + ", sale" * (row in marked)
    confidence[marked] = 0.1
    assert not unfamiliar_groups(corpus, flags, confidence)


def test_copies_are_no_evidence_but_belong_to_their_group():
    assert not unfamiliar_groups(*catalogue(["gift card"] * 50))
    (group,) = unfamiliar_groups(*catalogue(products("mascara", 20) * 2))
    assert len(group.rows) == 40


def test_two_words_for_one_kind_make_one_group():
    sorts = [f"sort{row} taste{row} colour{row}" for row in range(25)]
    (group,) = unfamiliar_groups(
        *catalogue([f"{each}, {word}" for each in sorts for word in ("jam", "jelly")])
    )
    assert (sorted(group.words), len(group.rows)) == (["jam", "jelly"], 50)


def test_text_without_spaces_is_named_as_it_is_written():
    (group,) = unfamiliar_groups(*catalogue(products("口红", 30)))
    assert group.name == "口红"


@pytest.mark.parametrize("texts", [[], ["a"], [str(number) for number in range(20)]])
def test_a_table_may_have_too_few_words(texts):
    corpus = Corpus(ids=texts, texts=texts)
    assert unfamiliar_groups(corpus, np.ones(len(texts), bool), np.zeros(len(texts))) == []
