import dataclasses

import numpy as np
import pytest

from lexigraph.columns.screening import screened
from lexigraph.corpus import Corpus
from lexigraph.datasets.table_columns import Columns

ROWS, LABELLED = 1200, 800
RANDOM = np.random.default_rng(0)
CLASSES = RANDOM.integers(12, size=ROWS)
LABELS = [f"Department {number % 3} > kind{number}" for number in CLASSES]
BRANDS = [f"brand{number}" for number in np.where(RANDOM.random(ROWS) < 0.8, CLASSES, CLASSES[::-1])]
LEAKS = {
    "id": ([str(1000 + 7 * number) for number in CLASSES], "the label"),
    "name": (LABELS, "the label"),
    "prefix": ([f"{10 + number}{row:07}" for row, number in enumerate(CLASSES)], "the label"),
    "text": ([f"item {row} is filed under kind{number}" for row, number in enumerate(CLASSES)], "the label"),
    "parent": ([f"D{number % 3}" for number in CLASSES], "level 1 of the label"),
}


def screen(cells, unlabelled=ROWS - LABELLED, labels=LABELS, separator=None, **settings):
    """The rows between the labelled and the unlabelled ones are test rows."""
    ids = list(map(str, range(ROWS)))
    corpus = Corpus(ids=ids, texts=ids, labels=labels, label_separator=separator, columns={"extra": cells})
    rows = np.arange(LABELLED - 200), np.arange(LABELLED, LABELLED + unlabelled)
    result, notes = screened(corpus, *rows, Columns(extra_columns=["extra"], **settings), seed=0)
    assert dataclasses.asdict(corpus)["columns"] == {"extra": cells}
    return result.columns.get("extra"), " ".join(notes)


def lacking(cells, every=None, filler=""):
    """Of the unlabelled rows, only one in `every` keeps its cell."""
    return [
        cell if row < LABELLED or (every and row % every == 0) else filler for row, cell in enumerate(cells)
    ]


@pytest.mark.parametrize("unlabelled", [0, 400])
@pytest.mark.parametrize(
    "cells",
    [
        pytest.param(BRANDS, id="telling"),
        pytest.param([f"{price:.2f}" for price in RANDOM.lognormal(CLASSES / 2, 0.3)], id="price"),
        pytest.param(
            [f"brand{number % 3}-{row % 9}" for row, number in enumerate(CLASSES)], id="one department"
        ),
        pytest.param(["hardback" if number < 1 else "" for number in CLASSES], id="of one class"),
        pytest.param([cell if row % 3 else "" for row, cell in enumerate(BRANDS)], id="gaps everywhere"),
        pytest.param([""] * ROWS, id="empty"),
    ],
)
def test_honest_evidence_is_untouched(cells, unlabelled):
    assert screen(cells, unlabelled) == (cells, "")


@pytest.mark.parametrize("filler", ["", "N/A", "to be done"])
def test_a_column_that_the_unlabelled_rows_lack_is_left_out(filler):
    cells, notes = screen(lacking(BRANDS, filler=filler))
    assert cells is None
    assert "100% of the labelled rows have a known value there, and 0% of the unlabelled" in notes


def test_a_few_unlabelled_rows_decide_nothing():
    assert screen(lacking(BRANDS), unlabelled=2) == (lacking(BRANDS), "")


def test_a_column_that_they_often_lack_is_blanked_to_their_rate():
    given = lacking(BRANDS, every=4)
    cells, notes = screen(given)
    assert "Blanked" in notes
    assert cells[LABELLED:] == given[LABELLED:]
    filled = np.array(cells) != ""
    assert [filled[:600].mean(), filled[600:LABELLED].mean()] == pytest.approx([0.25, 0.25], abs=0.07)


@pytest.mark.parametrize("leak", LEAKS)
def test_a_column_that_gives_the_label_away(leak):
    cells, what = LEAKS[leak]
    for kept, notes in screen(cells, unlabelled=0), screen(lacking(cells)):
        assert kept is None
        assert f"Left out the column 'extra': it alone gives away {what}" in notes
    kept, notes = screen(cells)
    assert kept == cells
    assert "The score rests on the column 'extra'" in notes


def test_a_column_that_gives_one_of_several_labels_away():
    labels = [f"kind{number}|colour{row % 5}" for row, number in enumerate(CLASSES)]
    assert screen(LEAKS["id"][0], 0, labels, "|")[0] is None
    assert screen(BRANDS, 0, labels, "|")[0] == BRANDS


def test_a_text_that_spells_out_labels_too_rare_to_learn():
    labels = [f"Home > kind {row}." for row in range(ROWS)]
    assert screen([f"See all in KIND {row}." for row in range(ROWS)], 0, labels)[0] is None
    digits = [str(number % 10) for number in CLASSES]
    assert screen([f"0123456789 {row}" for row in range(ROWS)], 0, digits)[0] is not None


def test_a_trusted_column_is_kept_with_a_warning():
    cells, notes = screen(lacking(LABELS), trusted_columns="EXTRA")
    assert cells == lacking(LABELS)
    assert "may flatter the score: it alone gives away the label; 100%" in notes


def test_test_labels_are_not_read():
    assert screen(LABELS, 0, LABELS[:600] + ["other"] * 600)[0] is None
