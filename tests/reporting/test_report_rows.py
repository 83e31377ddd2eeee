"""What is averaged, what is kept apart, and what it is called."""

import os

import pytest
from made_up_runs import RUNS, make_run, page, study, table, whole_table

from lexigraph.reporting.report import results_text
from lexigraph.reporting.report.published import published_accuracy

PAPER = {"rows": 100, "classes": 3, "accuracy": {"hybrid": 97.62, "hybrid_focal": 97.49}}


def rows():
    """Each row's name, with its number of seeds in each of its columns."""
    return {row[0].label: [len(group.runs) for group in row] for row in study().rows}


def test_seeds_are_averaged_whatever_their_places():
    make_run(seed=0, score=0.5)
    make_run(seed=1, score=0.6, typed={"cache_dir": "x", "tracking.uri": "y"})
    make_run(seed=2, score=0.7, typed={"dataset.path": "copy/a.csv", "dataset.data_dir": "z"})
    assert whole_table("results") == [
        ["Model", "shop test accuracy", "shop test accuracy sd", "shop test accuracy seeds"],
        ["stgcn", "60", "10", "3"],
    ]


@pytest.mark.parametrize("key", ["noise.seed", "model.shuffle"])
def test_keys_that_follow_the_seed_do_not_split_a_row(key):
    for seed in range(3):
        make_run(seed=seed, config={key: "${seed}"})
    assert rows() == {"stgcn": [3]}


def test_the_noise_seed_follows_without_hydras_files():
    for seed in range(3):
        make_run(seed=seed, config={"noise.seed": seed})
    assert rows() == {"stgcn": [3]}


def test_the_features_own_seed_is_a_setting():
    for seed in range(2):
        make_run(seed=seed, config={"features.seed": seed})
    assert rows() == {"stgcn, features.seed=0": [1], "stgcn, features.seed=1": [1]}


def test_a_repeat_is_not_another_seed_and_the_newest_counts():
    os.utime(make_run(score=0.9) / "metrics.json", (0, 0))
    make_run(score=0.4)
    assert table("results") == [["stgcn", "40", "1"]]
    assert table("problems") == [["stgcn 0 (0)", "repeated", "1 is the same run, and counts."]]


def test_an_option_stands_for_its_settings():
    make_run()
    make_run(typed={"loss": "focal"}, config={"loss.gamma": 2})
    make_run(typed={"loss": "focal", "loss.gamma": 1})
    assert set(rows()) == {"stgcn", "stgcn, loss=focal", "stgcn, loss=focal, loss.gamma=1"}


def test_what_a_dataset_brings_does_not_split_a_row():
    for dataset, text, rate in ("r8", "papers", 0.3), ("mr", "unfiltered", 0.2):
        make_run(dataset=dataset, config={"text": text, "optimizer.lr": rate})
        make_run(dataset=dataset, config={"text": text}, typed={"optimizer.lr": 1})
    assert rows() == {"stgcn": [1, 1], "stgcn, optimizer.lr=1": [1, 1]}


def test_what_the_user_set_on_one_dataset_does():
    make_run(dataset="r8")
    make_run(dataset="mr", typed={"optimizer.lr": 1})
    make_run(dataset="r52", typed={"optimizer.lr": 0.1})  # the usual value
    assert rows() == {"stgcn": [1, 1], "stgcn, optimizer.lr=1": [1]}


def test_an_edited_file_shows_beside_an_override():
    make_run(config={"features.window": 5})
    make_run(config={"features.window": 9}, typed={"loss": "focal"})
    assert set(rows()) == {"stgcn, features.window=5", "stgcn, features.window=9, loss=focal"}


def test_a_key_that_older_runs_lack_counts_as_null():
    make_run(seed=0)
    make_run(seed=1, config={"trainer.logger": None})
    assert rows() == {"stgcn": [2]}
    make_run(config={"trainer.logger": None}, typed={"loss": "focal"})
    assert rows() == {"stgcn": [2], "stgcn, loss=focal": [1]}


@pytest.mark.parametrize(("value", "count"), [(False, 1), (True, 2), (0, 2)])
def test_a_newer_switch_makes_no_row_while_it_is_off(value, count):
    make_run(seed=0)
    make_run(seed=1, config={"dataset.newer": value})
    assert len(rows()) == count


def test_noise_from_a_preset_shows():
    make_run(config={"noise": "typos"})
    make_run("swem")
    assert set(rows()) == {"stgcn, noise=typos", "swem"}


def test_a_setting_of_every_run_is_said_once():
    for model in "stgcn", "swem":
        make_run(model, typed={"patience": 2})
    assert set(rows()) == {"stgcn", "swem"}
    assert "Every run has patience=2" in results_text([RUNS])


def test_datasets_of_one_name_get_their_own_columns():
    for mark in "ab":
        newer = {"dataset.path_separator": ">"} if mark == "b" else {}
        make_run(config=newer, data={"fingerprint": mark * 32})
        make_run(dataset="demo", typed={"dataset.links": mark}, data={"fingerprint": mark, "synthetic": True})
    assert [column.dataset for column in study().columns] == [
        "demo links=a (synthetic)",
        "demo links=b (synthetic)",
        "shop #aaaaaaaa",
        "shop #bbbbbbbb",
    ]
    assert rows() == {"stgcn": [1, 1, 1, 1]}


def test_validation_scores_are_kept_apart_and_multi_label_leads_with_micro_f1():
    make_run(seed=0, score=0.5)
    make_run(seed=1, score=0.7, typed={"score_test": False})
    make_run(dataset="tags", data={"label_separator": "|"}, metrics={"test/micro_f1": 0.9})
    header, row = whole_table("results")
    assert dict(zip(header[1::2], row[1::2], strict=True)) == {
        "shop test accuracy": "50",
        "tags test micro F1": "90",
        "shop validation accuracy": "70",
    }


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, 97.62),
        ({"typed": {"loss": "focal"}}, 97.49),
        ({"model": "hybrid_focal", "typed": {"loss": "focal"}}, 97.49),
        ({"model": "swem"}, None),
        ({"data": {"rows": 99}}, None),
        ({"data": {"classes": 4}}, None),
        ({"data": {"synthetic": True}}, None),
        ({"typed": {"noise": "typos"}}, None),
        ({"typed": {"score_test": False}}, None),
    ],
)
def test_published_scores_need_the_same_clean_data(changes, expected):
    make_run(**{"model": "hybrid", "config": {"dataset.published": PAPER}} | changes)
    assert published_accuracy(study().runs[0]) == expected
    assert (f"(paper {expected})" if expected else "Results") in results_text([RUNS])


def test_other_data_shows_the_papers_counts_and_says_why_not_its_scores():
    make_run("hybrid", config={"dataset.published": PAPER}, data={"rows": 99})
    text = page()
    assert "paper 100" in text
    assert "is not the paper&#39;s data" in text
    assert "97.62" not in text
