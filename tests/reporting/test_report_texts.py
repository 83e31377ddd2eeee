"""Which rows the report quotes, and how it breaks a score down."""

import re

import numpy as np
import pytest
from made_up_runs import RUNS, make_run, page, table, whole_table
from matplotlib.figure import Figure
from scipy.stats import binomtest

from lexigraph.reporting.report import charts

ROWS = {
    "private right": ("test", "A > a", "A > a", 0.99),
    "private sure": ("test", "A > a", "b", 0.9),
    "private less sure": ("test", "A > a", "b", 0.7),
    "private middle": ("test", "A > a", "b", 0.6),
    "private doubtful": ("test", "A > a", "b", 0.5),
    "private least sure": ("test", "A > a", "b", 0.2),
    "private other way": ("test", "b", "A > a", 0.8),
    "private validation": ("val", "b", "A > a", 1.0),
}


def quoted(stem, column):
    return [re.sub(r"private | \(id \d+\)", "", row[column]) for row in table(stem)]


def test_mistakes_and_confusions_come_with_their_texts():
    make_run(rows=list(ROWS.values()), texts=list(ROWS))
    assert table("surest-mistakes-shop")[0] == ["private sure (id 1)", "A > a", "b", "90"]
    assert quoted("surest-mistakes-shop", 0)[:3] == ["sure", "other way", "less sure"]
    assert quoted("examples-of-each-confusion-shop", 2) == ["sure", "middle", "least sure", "other way"]
    assert "stgcn, seed 0, on 7 test rows" in page()


def test_a_report_without_texts_names_rows_by_id(lexigraph):
    make_run(score=0.9, rows=list(ROWS.values()), texts=list(ROWS))
    make_run("swem", rows=[(split, label, "b", 1.0) for split, label, *_ in ROWS.values()], texts=list(ROWS))
    assert "private" in page()
    lexigraph("report", RUNS, "--no-texts")
    folder = RUNS / "report"
    assert not [path for path in folder.rglob("*.*") if b"private" in path.read_bytes()]
    assert "\n1,A > a,b,90\n" in (folder / "tables" / "surest-mistakes-shop.csv").read_text()


@pytest.mark.parametrize(("label", "separator"), [("a", None), ("a|b", "|")])
def test_models_without_a_mistake_list_none(label, separator):
    for model in "stgcn", "swem":
        make_run(
            model, rows=[("test", label, label, 1.0)], texts=["one"], data={"label_separator": separator}
        )
    assert [row[1] for row in table("agreement-shop")] == ["1", "0", "0", "0"]
    assert not re.search("Surest|confusion|Disagreements", page())


def test_two_models_are_compared_on_the_same_rows():
    answers = {"both": "aa", "first": "ab", "first again": "ab", "second": "ca", "neither": "bc"}
    for side, model in enumerate(["best", "other"]):
        rows = [("test", "a", pair[side], 1 - row / 10) for row, pair in enumerate(answers.values())]
        make_run(model, 1, 0.6 - side / 5, rows=rows, texts=list(answers))
    make_run("other", 0, 0.4, rows=[("test", "a", "a", 1.0)])
    assert [row[1] for row in table("agreement-shop")] == ["1", "2", "1", "1"]
    assert quoted("disagreements-shop", 0) == ["first", "first again", "second"]
    assert table("disagreements-shop")[2][1:] == ["c (wrong, 70% sure)", "a (right, 70% sure)"]


def test_accuracy_by_class_size_and_by_links():
    training = [("train", "big", "big", 1.0)] * 20 + [("train", "small", "small", 1.0)] * 4
    for seed, hits in enumerate([2, 4]):
        test = [("test", "big", "big" if row < hits else "small", 1.0) for row in range(4)]
        test += [("test", "small", "small", 1.0), ("test", "unseen", "big", 1.0)]
        make_run(seed=seed, rows=test + training, links=[0, 2, 2, 30, 0, 0, *[9] * 24])
    sizes, links = (
        dict(zip(*whole_table(f"accuracy-by-{name}-shop"), strict=True))
        for name in ("class-size", "number-of-links")
    )
    assert [sizes[name] for name in ("0 1 row", "1–4 1 row", "20–99 4 rows")] == ["0", "100", "75"]
    interval = 100 * np.array(binomtest(3, 4).proportion_ci(method="wilson"))
    assert [float(sizes[f"20–99 4 rows {end}"]) for end in ("low", "high")] == pytest.approx(interval, 1e-4)
    found = [float(links[name]) for name in ("0 3 rows", "1–2 2 rows", "30+ 1 row")]
    assert found == pytest.approx([200 / 3, 75, 50])


def test_a_bin_of_three_rows_looks_unlike_one_of_300():
    axes = Figure().subplots()
    charts.shares(axes, [0, 1], [2 / 3, 2 / 3], [3, 300], charts.Style("#000000", "o"))
    lines, marks = axes.collections
    few, many = (np.ptp(line[:, 1]) for line in lines.get_segments())
    assert few > 5 * many
    assert marks.get_sizes()[0] < marks.get_sizes()[1] / 3
    assert marks.get_facecolor()[:, 0].tolist() == [1, 0]
