"""Finding runs, and coping with those that are not whole."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from made_up_runs import RUNS, make_run, page, table
from matplotlib.figure import Figure

from lexigraph.core.errors import UserError
from lexigraph.reporting.report import results_text, write_report
from lexigraph.reporting.report.finding import find
from lexigraph.reporting.run_folder import Record

ROWS = [("val", "a", "a", 0.5), ("test", "a", "b", 0.5)]


def test_each_run_is_found_once():
    folder = make_run(folder=RUNS / "day" / "time" / "0")
    shutil.copytree(folder, RUNS / "mlruns" / "1" / "artifacts")
    (RUNS / "latest").symlink_to("day")
    (folder / "loop").symlink_to(RUNS.absolute())
    found = find([folder, RUNS, RUNS / "day" / ".." / "day"])
    assert (len(found.runs), found.problems) == (1, [])


def test_bad_folders_are_refused():
    with pytest.raises(UserError, match="runs is not a folder"):
        write_report([RUNS])
    RUNS.mkdir()
    with pytest.raises(UserError, match="There is no run in runs"):
        write_report([RUNS])
    with pytest.raises(UserError, match="Cannot write the report"):
        write_report([RUNS], make_run() / "run.json")


@pytest.mark.parametrize("status", ["failed", "killed", "skipped", "running"])
def test_unfinished_runs_are_listed_with_their_cause(status):
    RUNS.mkdir()
    cause = "" if status == "running" else "Out of memory."
    Record("sgc on r8", {}, [], error=cause).write(RUNS, status)
    for text in page(), results_text([RUNS]):
        assert all(part in text for part in ("sgc on r8", status, cause or "still running"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run.json", b'{"name": '),
        ("run.json", b"[]"),
        ("run.json", b'{"name": "", "choices": {}, "overrides": [], "status": "finished"}'),
        ("run.json", b'{"name": "", "choices": {}, "overrides": [], "format_version": 99}'),
        ("metrics.json", None),
        ("metrics.json", b"{}"),
        ("metrics.json", b'{"val/accuracy": NaN}'),
        ("predictions.csv", b"\xff\xfe"),
        ("predictions.csv", b"id,split,label,predicted,confidence\n0,val,a,a,0.5\n"),
        ("texts.csv", b"id\n1\n"),
        ("link_counts.csv", b"id,links\n1,many\n"),
        ("history.csv", b"epoch,train/loss\n1,oops\n"),
    ],
)
def test_damage_is_listed_and_not_fatal(name, content):
    path = make_run(score=0.9, rows=ROWS) / name
    make_run("swem")
    path.unlink(missing_ok=True)
    if content:
        path.write_bytes(content)
    assert [row[1] for row in table("problems")] == ["damaged"]


def test_topics_are_listed_strongest_first():
    folder = make_run()
    (folder / "topics.csv").write_text(
        "topic,words,class,share_in_class\n0,oil gas,crude,0.25\n1,null,NA,0.5\n"
    )
    Figure().savefig(folder / "topics.png")
    assert table("topics-shop") == [["null", "NA", "50"], ["oil gas", "crude", "25"]]
    assert 'alt="Topics by class: shop" width="480"' in page()


def test_a_history_may_lack_validation():
    (make_run() / "history.csv").write_text("epoch,member,train/loss\n1,svm,0.5\n2,svm,0.25\n")
    text = page()
    assert "training loss" in text
    assert "validation loss" not in text


@pytest.mark.parametrize(("metric", "order"), [("val/accuracy", ["2", "0"]), ("val/loss", ["0", "2"])])
def test_a_search_lists_its_best_trials_and_takes_no_rows(metric, order):
    make_run("swem")
    make_run("sgc", folder=RUNS / "search" / "0")
    trials = f"trial,state,{metric},optimizer.lr\n0,COMPLETE,0.5,0.1\n1,FAIL,,9\n2,COMPLETE,0.7,0.01\n"
    (RUNS / "search" / "trials.csv").write_text(trials)
    assert [row[0] for row in table("best-trials-search")] == order
    assert "best so far" in (RUNS / "report" / "report.html").read_text(encoding="utf-8")
    assert "sgc" not in results_text([RUNS])


def test_a_new_report_clears_only_the_last_ones_files():
    old, output = make_run(dataset="old"), Path("out")
    write_report([old], output)
    (output / "tables" / "mine.csv").touch()
    write_report([make_run(dataset="new")], output)
    names = {path.stem for path in (output / "tables").iterdir()}
    assert {"mine", "time-and-memory-new"} <= names
    assert "time-and-memory-old" not in names


@pytest.mark.slow
def test_the_command_reads_real_runs_without_torch():
    def python(code):
        return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout

    sweep = (
        "run -m model=tfidf_lr dataset.rows=300 dataset.classes=4 noise=typos seed=0,1 hydra.sweep.dir=runs"
    )
    python(f"from lexigraph.cli import main; main({sweep.split()})")
    printed = python(
        "from lexigraph.cli import *; main(['report', 'runs']); assert 'torch' not in sys.modules"
    )
    assert all(part in printed for part in ("demo (synthetic)", "over 2 seeds", "report.html"))
    assert not (RUNS / "report" / "tables" / "problems.csv").exists()
