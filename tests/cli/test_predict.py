import json
import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import mlflow
import openpyxl
import pytest

from lexigraph.datasets.table_columns import Columns
from lexigraph.inference.review import Review
from lexigraph.pipeline import Pipeline
from running import in_a_process, rows_of, server, tracked_runs
from toys import fitted, toy_corpus

NEW = "sku,title\n007,plum and mango\n=1+1,small\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    pipeline = fitted(toy_corpus(), "model=stgcn").pipeline
    pipeline.columns = Columns(text_column="title", id_column="sku")
    pipeline.save(folder := tmp_path_factory.mktemp("run") / "model")
    return folder.parent


def test_a_table_with_links_to_training_rows(model, lexigraph, capsys):
    Path("new.csv").write_text(NEW)
    Path("links.csv").write_text("src,dst\nr1,=1+1\n=1+1,r4\n=1+1,007\n")
    lexigraph("predict", model, "new.csv", "--edges", "links.csv", "--top", "2", "--output", "out.csv")
    rows = rows_of("out.csv")
    assert list(rows[0]) == ["id", "predicted", "confidence", "predicted_2", "confidence_2"]
    assert [(row["id"], row["predicted"]) for row in rows] == [("007", "fruit"), ("'=1+1", "tools")]
    assert "Ignored 2 links" in capsys.readouterr().err


def test_new_rows_may_not_take_the_ids_of_training_rows(model, lexigraph):
    Path("links.csv").write_text("src,dst\nr0,r1\n")
    Path("new.csv").write_text("sku,title\nr0,small\nr1,large\n")
    with pytest.raises(SystemExit, match="The id 'r0' names both an input row and a training row"):
        lexigraph("predict", model, "new.csv", "--edges", "links.csv", "--output", "out.csv")
    assert not Path("out.csv").exists()
    Path("same.csv").write_text("sku,title\nr0,{}\nr1,{}\n".format(*toy_corpus().texts))
    lexigraph("predict", model, "same.csv", "--edges", "links.csv", "--explain", "--output", "out.csv")
    assert [row["id"] for row in rows_of("out.csv")] == ["r0", "r1"]


def test_review_and_explanations_reach_the_output(model, lexigraph):
    Path("new.csv").write_text(NEW)
    lexigraph("predict", model, "new.csv", "--target-accuracy", "0.9", "--explain", "--output", "out.jsonl")
    _, vague = rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert (vague["id"], vague["predicted"], vague["status"]) == ("=1+1", "", "review")
    assert rows[0]["words"].startswith(("plum", "mango"))


def test_the_encoding_can_be_given_and_emptied_rows_are_counted(model, lexigraph, capsys):
    Path("new.csv").write_text("sku,title\nЯ,plum\nЖ,...\n", "mac_cyrillic")
    lexigraph("predict", model, "new.csv", "--encoding", "mac_cyrillic", "--output", "out.jsonl")
    assert [json.loads(line)["id"] for line in Path("out.jsonl").read_bytes().splitlines()] == ["Я", "Ж"]
    assert "left no word in 1 text" in capsys.readouterr().err


@pytest.mark.slow
def test_a_run_counts_emptied_rows_and_saves_its_path_separator(lexigraph, capsys):
    rows = "pan,a/b\npan,a/c\nhose,d\n" * 20 + "...,d\nвино,d\n"
    Path("t.csv").write_text(f"text,label\n{rows}", "utf-8")
    options = "model=linear_svm text=papers dataset=table dataset.path=t.csv dataset.path_separator=/"
    lexigraph("run", *options.split(), "dataset.missing_labels=[NULL,nan]", "hydra.run.dir=run")
    assert json.loads(Path("run/run.json").read_text())["data"]["emptied_rows"] == 2
    assert "erased the script of 1 text: text=papers" in capsys.readouterr().err
    assert list(Review(Pipeline.load(Path("run")), 0.9).ancestors) == ["a"]


@pytest.mark.parametrize(
    ("classes", "separator", "ancestors"),
    [
        ([">5 years", ">10 years", "<1 year"], ">", []),
        (["age > 5", "age > 10", "new"], ">", ["age"]),
        (["age > 5", "age > 10", "new"], None, []),
        (["a::b::c", "a::b::d", "a::e", "f"], "::", ["a::b", "a"]),
    ],
)
def test_only_paths_have_ancestors(model, classes, separator, ancestors):
    pipeline = Pipeline.load(model)
    pipeline.task.classes, pipeline.columns.path_separator = classes, separator
    assert list(Review(pipeline, 0.9).ancestors) == ancestors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new.csv", "--output", "./new.csv"], "is an input file"),
        (["new.csv", "--output", "out.doc"], "end its name with"),
        (["absent.csv"], "absent.csv"),
        (["empty.txt"], "no rows to predict"),
    ],
)
def test_mistakes_lose_nothing(model, lexigraph, arguments, message):
    Path("new.csv").write_text(NEW)
    Path("empty.txt").touch()
    with pytest.raises(SystemExit, match=message):
        lexigraph("predict", model, *arguments)
    assert Path("new.csv").read_text() == NEW


@pytest.mark.slow
def test_a_fresh_process_answers_standard_input_without_the_training_libraries(model):
    heavy = {"pytorch_lightning", "mlflow", "hydra", "torch_geometric", "sklearn", "pandas"}
    script = f"import sys; from lexigraph.cli import main; main(); assert not {heavy} & sys.modules.keys()"
    done = subprocess.run(
        [sys.executable, "-c", script, "predict", model, "-"], input=b"owl herons\n", capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[1].startswith(b"1,birds,")


@pytest.mark.slow
def test_mlflow_serves_a_registered_model(monkeypatch):
    corpus = toy_corpus()
    nodes = "".join(
        f"{row},{text},{label}\n"
        for row, text, label in zip(corpus.ids, corpus.texts, corpus.labels, strict=True)
    )
    Path("nodes.csv").write_text(f"id,text,label\n{nodes}")
    Path("edges.csv").write_text("src,dst\n" + "".join(f"r{row},r{row + 3}\n" for row in range(237)))
    in_a_process("run", "model=stgcn", "dataset=table", "dataset.path=nodes.csv", "dataset.edges=edges.csv")
    shutil.rmtree("outputs")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{Path.cwd() / 'mlflow.db'}")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    mlflow.set_tracking_uri(uri)
    mlflow.register_model(f"runs:/{tracked_runs()[0].info.run_id}/model", "toy")

    command = [
        sys.executable,
        "-m",
        "mlflow",
        "models",
        "serve",
        "-m",
        "models:/toy/1",
        "--env-manager",
        "local",
    ]
    with server(*command) as (address, _):
        for rows, expected in [
            ([{"text": "plum mango"}], ["fruit"]),
            ([{"text": "small", "links": ["r1", "r4"]}, {"text": "owl heron"}], ["tools", "birds"]),
            ([{"text": "small", "links": {"viewed": ["r2", "r5"]}}], ["birds"]),
        ]:
            body = json.dumps({"dataframe_records": rows}).encode()
            request = urllib.request.Request(
                f"{address}/invocations", body, {"Content-Type": "application/json"}
            )
            assert [
                row["predicted"] for row in json.load(urllib.request.urlopen(request))["predictions"]
            ] == expected


def test_keep_columns_adds_to_the_table_and_replaces_nothing(model, lexigraph, capsys):
    Path("new.csv").write_bytes(b"sku;title;confidence\r\n007;plum and mango;high\r\n")
    lexigraph("predict", model, "new.csv", "--keep-columns", "--output", "out.csv")
    header, row = Path("out.csv").read_bytes().splitlines(keepends=True)
    assert header == b"sku;title;confidence;predicted;lexigraph_confidence\r\n"
    assert row.startswith(b"007;plum and mango;high;fruit;0.")
    lexigraph("predict", model, "new.csv", "--keep-columns")
    assert capsys.readouterr().out.splitlines()[1].startswith("007,plum and mango,high,fruit,0.")
    Path("new.txt").write_text("=plum and mango\n")
    lexigraph("predict", model, "new.txt", "--keep-columns", "--output", "out.xlsx")
    header, row = openpyxl.load_workbook("out.xlsx").active.values
    assert (header, row[:3]) == (("id", "text", "predicted", "confidence"), ("1", "=plum and mango", "fruit"))
