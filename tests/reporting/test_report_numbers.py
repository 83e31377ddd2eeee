import numpy as np
import pandas as pd
import pytest
from made_up_runs import make_run, page, study, table
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

from lexigraph.reporting.report.coverage import calibration
from lexigraph.reporting.report.lead import Lead
from lexigraph.reporting.report.mistakes import mistake_tables
from lexigraph.reporting.report.scores import EXPECTED
from lexigraph.reporting.run_folder import read_metrics, write_json, write_rows

Z = stats.norm.ppf(0.975)
VAL = [("val", "a", "a", 0.5)]


def lead(best, second, second_seeds=range(9), **options):
    for seed, score in enumerate(best):
        make_run("best", seed, score, **options)
    for seed, score in zip(second_seeds, second, strict=False):
        make_run("second", seed, score, **options)
    return Lead.between(*study().columns[0].groups)


def test_equal_seeds_are_paired():
    best, second = [0.62, 0.73, 0.82], [0.59, 0.695, 0.79]
    found = lead(best, second)
    assert found.size + found.seed_margin == pytest.approx(
        stats.ttest_rel(best, second).confidence_interval().high
    )
    assert found.verdict == "a clear lead"


def test_other_seeds_get_welchs_interval():
    best, second = [0.62, 0.73, 0.82], [0.59, 0.695, 0.79, 0.6]
    found = lead(best, second, range(5, 9))
    interval = stats.ttest_ind(best, second, equal_var=False).confidence_interval()
    assert found.size + found.seed_margin == pytest.approx(interval.high)
    assert found.verdict == "within the noise"


def test_steady_seeds_do_not_make_up_for_few_rows():
    found = lead([0.75] * 3, [0.5] * 3, data={"test": 8})
    assert (found.seed_margin, found.verdict) == (0, "within the noise")
    assert found.row_margin == pytest.approx(Z * np.sqrt((0.75 * 0.25 + 0.25) / 8))


def test_one_seed_is_never_a_clear_lead():
    assert lead([0.9], [0.1, 0.11]).verdict == "no verdict from one seed"


def test_rows_are_paired_as_in_mcnemars_interval():
    outcomes = [("a", "a")] * 50 + [("a", "b")] * 30 + [("b", "a")] * 10 + [("b", "b")] * 10
    for side, score in enumerate([0.8, 0.6]):
        make_run(f"m{side}", score=score, rows=VAL + [("test", "a", pair[side], 1.0) for pair in outcomes])
    found = Lead.between(*study().columns[0].groups)
    assert found.row_margin == pytest.approx(Z * np.sqrt(30 + 10 - (30 - 10) ** 2 / 100) / 100)


def test_only_the_least_noised_rows_compete():
    make_run("clean", score=0.5)
    make_run("noised", score=0.9, typed={"noise": "typos", "noise.rate": 0.1})
    assert [group.label for group in study().columns[0].contenders] == ["clean"]


def test_worst_classes_of_a_thousand_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    true = random.integers(1000, size=8000)
    true, given = true.astype(str), np.where(random.random(8000) < 0.7, true, true // 2).astype(str)
    make_run(rows=VAL + [("test", *pair, 1.0) for pair in zip(true.tolist(), given.tolist(), strict=True)])
    worst, confusions, *_ = mistake_tables(study().runs[0].scored("stgcn", "shop", texts=True))
    labels = np.unique(true)
    reference = pd.DataFrame(precision_recall_fscore_support(true, given, labels=labels, zero_division=0))
    reference = reference.T.set_axis(["precision", "recall", "f1", "rows"], axis=1).set_index(labels)
    assert [row[4].numbers[""] / 100 for row in worst.rows] == pytest.approx(
        reference.query("rows >= 5")["f1"].nsmallest(10).tolist()
    )
    for label, rows, precision, recall, _ in worst.rows:
        expected = reference.loc[label.text, ["rows", "recall"]].tolist()
        assert [rows.numbers[""], recall.numbers[""] / 100] == pytest.approx(expected)
        for cell, among in (recall, true), (precision, given):
            if len(hits := (true == given)[among == label.text]):
                ends = stats.binomtest(hits.sum(), len(hits)).proportion_ci(method="wilson")
                assert [cell.numbers["low"] / 100, cell.numbers["high"] / 100] == pytest.approx(
                    ends, abs=1e-4
                )
    counts = pd.DataFrame({"true": true, "given": given}).query("true != given").value_counts()
    assert [row[2].numbers[""] for row in confusions.rows] == counts[:10].tolist()


def test_labels_that_look_like_numbers_stay_text():
    make_run(rows=[("val", "7", "7", 1.0), ("test", "007", "7", 1.0), ("test", "1.0", "1", 1.0)])
    assert study().runs[0].rows["label"].tolist() == ["007", "1.0"]


def test_multi_label_mistakes_are_per_label():
    rows = [("test", "a|b", "b|a", 1.0), ("test", "a|b", "a|c", 1.0), ("test", "c", "c", 1.0)]
    make_run(rows=VAL + rows, data={"label_separator": "|"})
    assert [[*row[:3], row[5]] for row in table("worst-classes-shop")] == [
        ["b", "2", "100", "50"],
        ["c", "1", "50", "100"],
        ["a", "2", "100", "100"],
    ]
    assert table("commonest-confusions-shop") == [["b", "c", "1", "50"]]


def test_calibration_error_by_hand():
    rows = pd.DataFrame({"confidence": [1.0, 1.0, 0.94, 0.3], "right": [True, False, True, True]})
    assert calibration(rows)[1] == pytest.approx(0.75 * (0.98 - 2 / 3) + 0.25 * 0.7)


def test_targets_are_shown_as_the_run_recorded_them():
    folder = make_run(rows=[("test", "a", "a", 1.0)] * 100)
    assert "Target" not in page()
    recorded = {"target/0.99/coverage": 0, "target/0.9/coverage": 0.4, "target/0.9/accuracy": 0.875}
    write_json(folder / "metrics.json", read_metrics(folder) | recorded)
    met, unmet = table("target-accuracy-shop")
    assert (met[:3], unmet) == (["90%", "40", "87.5"], ["99%", "0", "", "", ""])
    interval = stats.binomtest(35, 40).proportion_ci(method="wilson")
    assert [float(end) / 100 for end in met[3:]] == pytest.approx(list(interval), 1e-4)
    among_copies = {"target/0.9/accuracy_low": 0.5, "target/0.9/accuracy_high": 0.99}
    write_json(folder / "metrics.json", read_metrics(folder) | among_copies)
    assert table("target-accuracy-shop")[0][3:] == ["50", "99"]


def test_twins_among_the_validation_rows_are_shown_where_those_are_the_score():
    make_run(typed={"score_test": False}, metrics={"val/twins": 12, "val/accuracy_without_twins": 0.25})
    assert table("further-scores-shop-validation")[0][:2] == ["stgcn", "25"]
    assert "12 of the 10,000 validation rows have a twin" in page()


def test_withheld_test_rows_change_nothing():
    validation = [("val", "a", "a", 0.9)] * 30 + [("val", "a", "b", 0.5)]
    folders = [
        make_run(model, rows=[*validation, ("test", "SECRET", "a", 0.25)], typed={"score_test": False})
        for model in ("stgcn", "swem")
    ]
    before = page()
    path = folders[0] / "predictions.csv"
    path.write_text(path.read_text().replace("SECRET,a,0.25", "b,b,1"))
    assert page() == before
    assert "SECRET" not in before


def test_the_close_look_is_at_the_best_on_validation():
    make_run("stgcn", score=0.9, metrics={"val/accuracy": 0.1})
    make_run("swem", score=0.5)
    assert "The best run on validation is swem" in page()


def test_noise_levels_join_across_runs_and_a_seed_counts_once():
    def noised(seed, sigma, score):
        config = {"noise": "gaussian", "noise.seed": seed}
        return make_run(seed=seed, score=score, config=config, typed={"noise.sigma": sigma})

    levels = [{"level": 0, "test/accuracy": 0.8}, {"level": 0.1, "test/accuracy": 0.6}]
    levels = [level | {"test/accuracy_low": 0.5, "test/accuracy_high": 0.9} for level in levels]
    write_rows(noised(0, [0, 0.1], 0.8) / "noise.csv", levels)
    noised(0, 0.1, 0.6)
    noised(1, 0.1, 0.4)
    noised(1, 5, 0.2)
    rows = table("scores-by-sigma-shop")
    assert [(row[0], row[1], row[3]) for row in rows] == [
        ("0", "80", "1"),
        ("0.1", "50", "2"),
        ("5", "20", "1"),
    ]
    assert [row[4:] for row in rows] == [["50", "90"], ["", ""], ["", ""]]


def test_costs_are_medians_and_peaks_and_may_be_missing():
    for seed, seconds in enumerate([1, 2, 9]):
        metrics = {"time/cold": 10 * seconds, "time/stages": 5, "time/train": 1, "memory/peak_gib": seconds}
        make_run(seed=seed, metrics=metrics)
    assert table("time-and-memory-shop") == [["stgcn", "cpu", "20", "5", "9"]]
    make_run("older", score=0.1, metrics={"time/train": 3})
    assert table("time-and-memory-shop")[1] == ["older", "cpu", "", "", "3", ""]
    assert "their times do not compare" in page()


def test_a_score_has_its_spread_over_seeds_and_its_interval_over_rows():
    keys = "test/accuracy", "test/macro_f1", "val/accuracy", "test/accuracy_without_twins", EXPECTED
    for seed in range(3):
        ends = {"": 0.5, "_low": 0.4, "_high": 0.7}
        metrics = {key + end: share + seed / 100 for key in keys for end, share in ends.items()}
        make_run(seed=seed, metrics=metrics | {"test/twins": 1234})
    figures = ["51", "1", "3", "41", "71"]
    assert table("results") == table("macro-f1") == [["stgcn", *figures]]
    assert table("further-scores-shop") == [["stgcn", *figures, "50", "0", "3", *figures, *figures]]
    text = page()
    assert "1,234 of the 10,000 test rows have a twin" in text
    assert "Expect 51.0% on the unlabelled rows, 95% interval 41.0–71.0%." in text
    make_run(seed=3)  # of an older version
    assert len(table("results")[0]) == 4
