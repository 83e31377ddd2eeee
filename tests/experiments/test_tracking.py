"""What a run puts into MLflow beside its scores."""

import json
import subprocess
import time
from pathlib import Path
from urllib.parse import parse_qs
from xml.etree import ElementTree

import mlflow
import pandas as pd
import pytest

from lexigraph.experiments.run import Experiment
from lexigraph.experiments.tracking import dashboard, descriptions, system_metrics
from lexigraph.experiments.tracking.confusion_picture import confusion_picture, short_names
from lexigraph.experiments.tracking.names import run_name
from lexigraph.experiments.tracking.run_page import run_page
from lexigraph.reporting.classes import class_scores, confusions
from lexigraph.reporting.run_folder import Record
from running import QUICK, SMALL, json_of, rows_of, tracked_runs


@pytest.fixture
def client(store):
    client = mlflow.MlflowClient(f"sqlite:///{store}")
    client.create_experiment("lexigraph")
    return client


@pytest.mark.parametrize(
    ("dataset", "overrides", "swept", "name"),
    [
        ("r8", "model=sgc loss=focal cache_dir=c", "", "sgc on r8, seed 0, loss=focal"),
        ("r8", "refit=true optimizer.lr=1", "optimizer.lr", "sgc, lr=1, seed 0, refit=true, on r8"),
        ("r8", "optimizer.lr=1", "optimizer.lr seed dataset", "sgc, seed 0, lr=1, on r8"),
        ("r8", "a.lr=1 b.lr=2", "a.lr b.lr", "sgc, a.lr=1, b.lr=2, seed 0, on r8"),
        (
            "exports/products",
            "dataset.sheet=a refit=true",
            "",
            "sgc, seed 0, refit=true, on exports/products, dataset.sheet=a",
        ),
    ],
)
def test_a_name_starts_with_what_varies(dataset, overrides, swept, name):
    assert run_name("sgc", dataset, 0, overrides.split(), swept.split()) == name


@pytest.mark.slow
def test_a_name_that_would_be_cut_off_to_another_starts_with_its_difference(client):
    shared = "sgc on ann's 100%, seed 0, graph=knn, features=tfidf"
    assert dashboard.distinct_name(client, "1", f"{shared}, lr=1") == f"{shared}, lr=1"
    client.create_run("1", run_name=f"{shared}, lr=1")
    assert dashboard.distinct_name(client, "1", f"{shared}, lr=2") == f"lr=2, {shared}"


def shown(client, page):
    """The names of the runs in a saved view, in order."""
    (key,) = parse_qs(page)["viewStateShareKey"]
    view = json.loads(json.loads(client.get_experiment("1").tags[f"mlflow.sharedViewState.{key}"])["state"])
    order = f"{view['orderByKey']} {'ASC' if view['orderByAsc'] else 'DESC'}"
    return [run.info.run_name for run in client.search_runs(["1"], view["searchFilter"], order_by=[order])]


def test_the_front_page_ranks_the_latest_dataset_by_the_scores_that_it_has(client):
    def add(name, dataset, **scores):
        run = client.create_run("1", len(client.search_runs(["1"])) + 1, {"dataset": dataset}, name)
        for split, score in scores.items():
            for metric in ("accuracy", "micro_f1"):
                client.log_metric(run.info.run_id, f"{split}/{metric}", score)

    def front_pages():
        return [shown(client, page) for page in dashboard.front_pages(client).values()]

    add("good", "ann's", val=0.8)
    add("poor", "ann's", val=0.7)
    add("failed", "ann's")
    assert front_pages() == [["good", "poor", "failed"]]
    add("easy", "demo", val=1, test=1)
    add("tested", "ann's", val=0.6, test=0.6)
    assert front_pages() == [
        ["tested", "failed", "poor", "good"],
        ["easy", "tested", "failed", "poor", "good"],
    ]


@pytest.mark.slow
def test_a_run_has_its_settings_dataset_and_commit(lexigraph, store):
    git = ["git", "-c", "user.name=ann", "-c", "user.email=ann@example.invalid"]
    for command in (["init"], ["commit", "--allow-empty", "-m", "Start"], ["rev-parse", "HEAD"]):
        commit = subprocess.run([*git, *command], check=True, capture_output=True, text=True).stdout.strip()
    lexigraph("run", *SMALL, "loss=focal", "fallback.optimizer.lr=0.02", "hydra.run.dir=run")
    (run,) = tracked_runs()
    params, metrics = run.data.params, list(run.data.metrics)
    assert (params["chosen.loss"], params["graph"], params["loss.gamma"]) == ("focal", "side", "2.0")
    assert params["chosen.fallback.optimizer.lr"] == "0.02"
    assert "lr=0.02" in params["fallback.optimizer"]
    assert not [name for name in params if name.endswith(("kind", "takes", "gives", "_dir", "uri"))]
    assert metrics[0] == "test/accuracy"  # the compare view plots the first
    assert "curve/val/focal_loss" in metrics
    assert not [name for name in metrics if name == "curve/val/loss" or name.startswith("system/")]
    (given,) = run.inputs.dataset_inputs
    assert (given.dataset.name, given.dataset.digest) == (
        "demo",
        json_of("run/run.json")["data"]["fingerprint"],
    )
    assert run.data.tags["mlflow.source.git.commit"] == commit


@pytest.mark.parametrize("solver", ["optimizer.fewest_classes=2", "optimizer=lbfgs"])
@pytest.mark.slow
def test_a_run_ends_with_its_addresses_and_has_an_accuracy_curve(lexigraph, store, capsys, solver):
    lexigraph("run", *QUICK, solver)
    (run,) = tracked_runs()
    assert run.data.metrics["curve/val/accuracy"] == pytest.approx(run.data.metrics["val/accuracy"])
    ranked, own = capsys.readouterr().err.splitlines()[-2:]
    assert shown(mlflow.MlflowClient(), ranked) == [run.info.run_name]
    assert f"http://127.0.0.1:5000/#/experiments/1/runs/{run.info.run_id}" in own


@pytest.mark.slow
def test_a_long_run_has_system_metrics(lexigraph, store, monkeypatch):
    save = Experiment._save
    monkeypatch.setattr(system_metrics, "FIRST_SECONDS", 0)
    monkeypatch.setattr(system_metrics, "SECONDS_BETWEEN", 0.1)
    monkeypatch.setattr(Experiment, "_save", lambda *arguments: (time.sleep(0.3), save(*arguments)))
    lexigraph("run", *QUICK)
    (run,) = tracked_runs()
    memory = mlflow.MlflowClient().get_metric_history(run.info.run_id, "system/process_memory_megabytes")
    assert [point.step for point in memory[:2]] == [0, 1]
    assert run.data.metrics["system/system_memory_usage_megabytes"] > 0


@pytest.mark.parametrize(("setting", "kept"), [("null", True), ("false", False)])
@pytest.mark.slow
def test_texts_are_in_a_local_store_unless_refused(lexigraph, store, setting, kept):
    Path("rows.csv").write_text(
        "text,label\n" + "".join(f"private words {row},{row % 2}\n" for row in range(40))
    )
    lexigraph(
        "run", "-m", "model=tfidf_lr", "dataset=table", "dataset.path=rows.csv", f"tracking.texts={setting}"
    )
    files = [*Path().glob("mlflow.db*"), *filter(Path.is_file, Path("mlruns").rglob("*"))]
    holding = {path.name for path in files if b"private words" in path.read_bytes()}
    assert holding >= {"report.html", "least_sure.csv"} if kept else not holding


@pytest.mark.slow
def test_a_sweep_that_resumes_without_texts_removes_those_of_its_finished_jobs(lexigraph, store):
    sweep = "run", "-m", *QUICK, "hydra.sweep.dir=sweep"
    lexigraph(*sweep)
    (texts,) = Path("sweep").glob("*/texts.csv")
    lexigraph(*sweep, "tracking.texts=false")
    assert (texts.exists(), len(tracked_runs())) == (False, 2)


def test_a_page_lists_the_surest_mistakes_and_least_sure_of_the_scored_rows(client, tmp_path):
    Path("predictions.csv").write_text(
        "id,split,label,predicted,confidence\n"
        "1,val,a,a,0.99\n2,val,a,b,0.6\n3,val,b,a,0.9\n4,val,a,a,0.5\n5,test,a,b,1\n6,train,a,b,0.1\n"
    )
    Path("texts.csv").write_text("id,text\n1,one\n2,two\n3,three\n4,four\n")
    metrics = {"val/accuracy": 0.5, "val/micro_f1": 0.5}
    page = run_page(client.create_run("1"), tmp_path, Record("", {}, []), metrics, True, tmp_path)
    assert page[0].startswith("**50.00%** accuracy on 4 validation rows.")
    assert [row["text"] for row in rows_of("surest_mistakes.csv")] == ["three", "two"]
    assert [row["text"] for row in rows_of("least_sure.csv")] == ["four", "two", "three", "one"]
    assert [(row["label"], float(row["f1"])) for row in rows_of("class_scores.csv")] == [
        ("a", 0.6667),
        ("b", 0),
    ]


def test_the_picture_has_the_most_confused_classes_and_sums_the_others():
    pairs = (
        [("<a>", "<a>")] * 7 + [("<a>", "b")] * 5 + [("b", "b")] * 4 + [("b", "c"), ("b", "d"), ("c", "c")]
    )
    rows = pd.DataFrame(pairs, columns=["label", "predicted"])
    picture = confusion_picture(class_scores(rows, None), confusions(rows, None), "19 rows", most=2)
    title, _, _, *texts = ElementTree.fromstring(picture).itertext()
    assert title == "Confusions on 19 rows, for 2 of 3 classes"
    assert texts == ["<a>", "b", "any other", "<a>", "7", "5", "b", "4", "2"]


def test_long_labels_are_cut_at_a_word_unless_they_would_then_look_alike():
    alike = [f"{root} > Clothing > Shirts > Long sleeves" for root in ("Men", "Women")]
    names = short_names([*alike, "wrong_exchange_rate_for_cash_withdrawal", *alike])
    assert list(names.values()) == [*alike, "…rate_for_cash_withdrawal"]


def test_a_long_description_is_cut_and_keeps_the_users_notes():
    earlier = f"Above\n\n{descriptions.rewritten('', ['old'])}\n\nBelow"
    text = descriptions.rewritten(earlier, ["a row\n" * 5000])
    assert (text[:5], text[-5:], "old" in text) == ("Above", "Below", False)
    assert 6000 < len(text) < 8000
