import gzip
import signal
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pytest

from running import LEXIGRAPH, SMALL, in_a_process, json_of, rows_of, tracked_runs, wait_for
from toys import toy_corpus

ROOT = Path(__file__).parents[2]


def test_a_run_leaves_its_files_and_logs_them(lexigraph, capsys):
    lexigraph("run", *SMALL, "hydra.run.dir=run")

    metrics, rows = json_of("run/metrics.json"), rows_of("run/predictions.csv")
    assert list(rows[0]) == ["id", "split", "label", "predicted", "confidence"]
    right = [row["label"] == row["predicted"] for row in rows if row["split"] == "test"]
    assert (len(rows), len(right), metrics["epochs"]) == (300, 60, 8)
    assert metrics["test/accuracy"] == pytest.approx(np.mean(right))
    assert 0 < metrics["time/epoch"] < metrics["time/train"] < metrics["time/total"]
    assert str(Path.cwd()) not in Path("run/model/parts.json").read_text()
    assert f"{metrics['test/accuracy']:.2%}" in capsys.readouterr().err

    (run,) = tracked_runs()
    client = mlflow.MlflowClient()
    assert run.info.status == "FINISHED"
    assert run.info.run_name.startswith("stgcn on demo, seed 0")
    assert metrics.items() <= run.data.metrics.items()
    assert run.data.params["optimizer.lr"] == "0.1"
    assert run.data.tags["data_fingerprint"] == json_of("run/run.json")["data"]["fingerprint"]
    assert len(client.get_metric_history(run.info.run_id, "curve/val/loss")) == 8
    assert {"metrics.json", "predictions.csv"} <= {
        item.path for item in client.list_artifacts(run.info.run_id)
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("model=stgnc", "model=stgnc is not an option. Choose from: .*stgcn"),
        ("modle=stgcn", "modle is not a setting"),
        ("+sede=1", "sede is not a setting. Did you mean seed?"),
        ("model=stgcn +model.hiden=3", "model.hiden is not a setting. model has: hidden, dropout"),
        ("model=stgcn model.hidden=0", "model.hidden=0 is not allowed"),
        ("split.shares=[0.5,0.1,0.1]", "adds up to 0.7"),
        ("dataset=table", "dataset.path has no value"),
        ("dataset=table dataset.path=café.csv", "inner quotes: 'dataset.path=\"café.csv\"'"),
        ("dataset=amazon dataset.path=absent.json.gz", "absent.json.gz"),
        ("model=stgcn graph=word_document", "cannot work with graph=word_document.*graph=.*links"),
        ("trainer.precision=8", "choose from auto"),
        ("trainer.accelerator=abacus", "Lightning refuses"),
        ("model=sgc trainer.accelerator=cpu trainer.devices=2", "L-BFGS"),
        ("model=auto trainer.accelerator=cpu trainer.devices=2", "solved in one process"),
    ],
)
@pytest.mark.slow
def test_a_mistake_is_explained_before_any_run_starts(lexigraph, arguments, message):
    with pytest.raises(SystemExit, match=f"^error: .*{message}"):
        lexigraph("run", *arguments.split())
    assert not Path("mlflow.db").exists()


@pytest.mark.slow
def test_a_run_that_fails_after_starting_is_marked_failed(lexigraph):
    good = b"{'asin': 'A', 'title': 'Comb', 'categories': [['Hair']]}\n"
    Path("bad.json").write_bytes(good + b"{'asin': oops\n")
    Path("cut.json.gz").write_bytes(gzip.compress(good * 5000)[:-30])
    Path("plain.csv").write_text("text,label\n" + "comb,hair\nsoap,skin\n" * 20)
    cases = {
        "dataset=amazon dataset.path=bad.json": "bad.json.*line 2",
        "dataset=amazon dataset.path=cut.json.gz": "cut.json.gz",
        "dataset=table dataset.path=plain.csv": "no links",
        "dataset.rows=300 split.shares=[0.8,0,0.2]": "val split is empty",
        "dataset.rows=300 optimizer.lr=1e30": "NaN",
    }
    for arguments, message in cases.items():
        with pytest.raises(SystemExit, match=message):
            lexigraph("run", "model=stgcn", *arguments.split(), "hydra.run.dir=run")
        assert json_of("run/run.json")["status"] == "failed"
    assert [run.info.status for run in tracked_runs()] == ["FAILED"] * len(cases)


@pytest.mark.slow
def test_a_hybrid_run_saves_its_topics(lexigraph):
    lexigraph("run", "model=hybrid", "dataset.rows=300", "dataset.classes=4", "hydra.run.dir=run")
    topics = rows_of("run/topics.csv")
    assert [len(topic["words"].split()) for topic in topics] == [15] * 4
    assert Path("run/topics.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_topics_are_those_of_the_saved_model(lexigraph):
    corpus = toy_corpus(60)
    rows = [f"{text},{label},train" for text, label in zip(corpus.texts, corpus.labels, strict=True)]
    Path("rows.csv").write_text("\n".join(["text,label,split", *rows, "apple owl,only in test,test"]))
    noise = "noise=gaussian", "noise.when=always", "noise.sigma=3"
    lexigraph(
        "run",
        "model=hybrid",
        "dataset=table",
        "dataset.path=rows.csv",
        "refit=true",
        *noise,
        "hydra.run.dir=run",
    )
    shares = [float(topic["share_in_class"]) for topic in rows_of("run/topics.csv")]
    assert len(shares) == 4
    assert all(0 < share < 1 for share in shares)


def test_a_run_does_not_overwrite_its_input(lexigraph):
    Path("predictions.csv").write_text("text,label\n")
    with pytest.raises(SystemExit, match="would overwrite its input"):
        lexigraph("run", "dataset=table", "dataset.path=predictions.csv", "hydra.run.dir=.")
    assert Path("predictions.csv").read_text() == "text,label\n"


@pytest.mark.slow
def test_options_and_files_are_checked_before_torch_is_imported():
    script = "import sys, atexit; atexit.register(lambda: print('torch' in sys.modules))\n"
    script += "from lexigraph.cli import main; main()"
    for arguments in (
        ["run", "dataset=table", "dataset.path=absent.csv"],
        ["run", "model=stgcn", "graph=none"],
    ):
        done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "False\n", 1)


@pytest.mark.slow
def test_help_shows_the_groups():
    shown = in_a_process("run", "--help").stdout
    assert all(
        f"\n{group}: " in shown for group in ("dataset", "graph", "features", "model", "loss", "noise")
    )


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_is_marked_killed(stop):
    endless = [
        *SMALL,
        "trainer.max_epochs=1000000",
        "patience=null",
        "checkpoint_seconds=0",
        "hydra.run.dir=run",
    ]
    process = subprocess.Popen(
        [*LEXIGRAPH, "run", *endless],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    )
    wait_for(lambda: list(Path("run").rglob("*.ckpt")))
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert (process.returncode, json_of("run/run.json")["status"]) == (130, "killed")
    assert [run.info.status for run in tracked_runs()] == ["KILLED"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "entry", [[*LEXIGRAPH, "run"], [sys.executable, "-m", "src.run"]], ids=["installed", "checkout"]
)
def test_two_processes_give_the_single_ones_curve(entry, lexigraph, monkeypatch):
    exact = [
        *SMALL,
        "dataset.rows=301",
        "model.dropout=0",
        "trainer.precision=32-true",
        "trainer.accelerator=cpu",
        "refit=true",
    ]
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=":")
    subprocess.run([*entry, *exact, "trainer.devices=2"], check=True, timeout=300)
    (shared,) = Path("outputs").glob("*/*")
    assert len(tracked_runs()) == 1
    lexigraph("run", *exact, "hydra.run.dir=single")

    def curve(folder):
        return [
            [float(epoch["train/loss"]), float(epoch["val/loss"])]
            for epoch in rows_of(folder / "history.csv")
        ]

    np.testing.assert_allclose(curve(shared), curve(Path("single")), rtol=1e-3)
    assert len(rows_of(shared / "predictions.csv")) == 301
    assert (
        json_of(shared / "metrics.json")["test/accuracy"] == json_of("single/metrics.json")["test/accuracy"]
    )


@pytest.mark.slow
def test_the_cache_is_listed_and_cleared(lexigraph, capsys):
    lexigraph("run", *SMALL)
    lexigraph("cache")
    assert "1  features/fasttext" in capsys.readouterr().out
    lexigraph("cache", "--clear")
    assert list(Path(".cache/lexigraph").iterdir()) == []


def test_a_run_never_overwrites_files_that_no_run_wrote(lexigraph):
    Path("history.csv").write_text("mine")
    for _ in range(2):
        with pytest.raises(SystemExit, match="which no run wrote"):
            lexigraph("run", *SMALL, "hydra.run.dir=.")
    assert Path("history.csv").read_text() == "mine"
