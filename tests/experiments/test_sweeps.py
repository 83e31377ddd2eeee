import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mlflow
import optuna
import psutil
import pytest
import submitit

from running import (
    LEXIGRAPH,
    SMALL,
    in_a_process,
    json_of,
    kill_tree,
    rows_of,
    server,
    tracked_runs,
    wait_for,
)

pytestmark = pytest.mark.slow

SWEEP = ["run", "-m", *SMALL, "hydra.sweep.dir=sweep"]
NOTE = "mlflow.note.content"
ENDLESS = ["trainer.max_epochs=1000000", "patience=null", "checkpoint_seconds=0"]


def statuses():
    return sorted(json_of(path)["status"] for path in Path("sweep").glob("*/run.json"))


def parent_and_jobs(uri=None):
    runs = tracked_runs(uri)
    (parent,) = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    return parent, [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]


def test_a_sweep_goes_on_past_failures_and_skips_what_cannot_work(lexigraph, capsys):
    with pytest.raises(SystemExit, match="1 of 4 jobs failed"):
        lexigraph(*SWEEP, "graph=none,links", "optimizer.lr=1e30,0.1")
    assert statuses() == ["failed", "finished", "skipped", "skipped"]
    closing = capsys.readouterr().err.partition("Results")[2]
    assert "NaN" in closing
    assert "cannot work with graph=none" in closing
    assert sorted(job.info.status for job in parent_and_jobs()[1]) == ["FAILED", "FINISHED"]
    assert Path("sweep/report/report.html").exists()
    assert "Its jobs, best first: http://127.0.0.1:5000/#/experiments/1/runs?" in closing
    parent, jobs = parent_and_jobs()
    (score,) = (job.data.metrics["test/accuracy"] for job in jobs if job.info.status == "FINISHED")
    assert parent.data.metrics == {"best/test/accuracy": score}
    assert f"|{100 * score:.2f} (" in parent.data.tags[NOTE]
    assert "artifacts/report.html" in parent.data.tags[NOTE]


def test_a_sweep_runs_only_what_is_missing_or_has_changed(lexigraph, monkeypatch):
    Path("rows.csv").write_text("text,label\n" + "comb,hair\nsoap,skin\n" * 20)
    sweep = ["run", "model=tfidf_lr", "-m", "dataset=table", "dataset.path=rows.csv", "hydra.sweep.dir=sweep"]

    def jobs_after(*arguments):
        lexigraph(*sweep, *arguments)
        return len(parent_and_jobs()[1])

    assert jobs_after("seed=1") == 1
    first = parent_and_jobs()[0]
    client = mlflow.MlflowClient()
    client.set_tag(first.info.run_id, NOTE, f"{first.data.tags[NOTE]}\n\nMy note")
    assert jobs_after("seed=1") == 1
    assert parent_and_jobs()[0].info.end_time == first.info.end_time
    assert jobs_after("seed=0,1") == 2
    parent, jobs = parent_and_jobs()
    durations = [run.info.end_time - run.info.start_time for run in (parent, *jobs)]
    assert durations[0] == sum(durations[1:])
    assert parent.data.tags[NOTE].endswith("My note")
    assert parent.data.tags[NOTE].count("Results") == parent.data.tags[NOTE].count("over 2 seeds") == 1
    Path("rows.csv").write_text("text,label\n" + "comb,hair\nsoap,skin\n" * 21)
    assert jobs_after("seed=1") == 3
    monkeypatch.setattr("lexigraph.experiments.job._code_version", lambda: "newer")
    assert jobs_after("seed=1") == 4
    Path("rows.csv").unlink()
    with pytest.raises(SystemExit, match="1 of 1 jobs failed"):
        jobs_after("seed=1")
    assert "does not exist" in Path("sweep/report/report.md").read_text()


def test_parallel_jobs_share_a_cold_store_and_cache():
    in_a_process(*SWEEP, "parallel=local", "hydra.launcher.n_jobs=2", "seed=0,1,2,3")
    parent, jobs = parent_and_jobs()
    assert [run.info.status for run in (parent, *jobs)] == ["FINISHED"] * 5
    assert len(list(Path(".cache/lexigraph").glob("features-fasttext-*/"))) == 1


def test_stopping_a_parallel_sweep_leaves_nothing_running():
    process = subprocess.Popen(
        [*LEXIGRAPH, *SWEEP, *ENDLESS, "parallel=local", "hydra.launcher.n_jobs=2", "seed=0,1,2"]
    )
    wait_for(lambda: len(list(Path("sweep").rglob("*.ckpt"))) == 2)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 130
    assert statuses() == ["killed", "killed"]
    assert [run.info.status for run in tracked_runs()] == ["KILLED"] * 3


def test_a_search_resumes_survives_failures_and_writes_a_config_that_runs(lexigraph):
    search = ["run", "-m", "search=stgcn", *SMALL, "optimizer.lr=1e30,0.1", "hydra.sweep.dir=sweep"]
    lexigraph(*search, "hydra.sweeper.trials=3")
    first = rows_of("sweep/trials.csv")
    lexigraph(*search, "hydra.sweeper.trials=6")
    trials = rows_of("sweep/trials.csv")
    assert trials[:3] == first
    assert len({trial["model.dropout"] for trial in trials}) == len(parent_and_jobs()[1]) == 6
    assert {trial["state"] for trial in trials} == {"complete", "fail"}
    assert not any("test/accuracy" in json_of(path) for path in Path("sweep").glob("*/metrics.json"))
    best = max(float(trial["val/micro_f1"] or 0) for trial in trials)
    assert parent_and_jobs()[0].data.metrics == {"best/val/micro_f1": pytest.approx(best)}

    lexigraph("run", "--config-dir", "sweep", "experiment=best", "hydra.run.dir=best")
    assert json_of("best/metrics.json")["val/micro_f1"] == best
    with pytest.raises(SystemExit, match="never scores the test rows"):
        lexigraph(*search, "score_test=true")
    with pytest.raises(SystemExit, match="a search with other settings"):
        lexigraph(*search, "seed=5")


def test_a_search_stores_no_password_and_scores_its_points_again_after_an_upgrade(lexigraph, monkeypatch):
    Path("rows.csv").write_text("text,label\n" + "comb,hair\nsoap,skin\n" * 20)
    Path("experiment").mkdir()
    # No store here takes a password, so the experiment's name carries the URI that has one.
    fixed = "{tracking.experiment: 'http://me:${oc.env:SECRET}@host'}"
    Path("experiment/mine.yaml").write_text(f"# @package _global_\nhydra: {{sweeper: {{params: {fixed}}}}}")
    monkeypatch.setenv("SECRET", "hunter2")
    monkeypatch.setenv("STORE", uri := f"sqlite:///{Path.cwd() / 'hunter2.db'}")
    search = ["run", "-m", "--config-dir", ".", "search=tfidf_lr", "experiment=mine", "hydra.sweep.dir=sweep"]
    search += ["dataset=table", "dataset.path=rows.csv", "tracking.uri=${oc.env:STORE}"]
    lexigraph(*search, "hydra.sweeper.trials=1")
    first = rows_of("sweep/trials.csv")
    monkeypatch.setattr("lexigraph.experiments.job._code_version", lambda: "newer")
    lexigraph(*search, "hydra.sweeper.trials=1")
    lexigraph(*search, "hydra.sweeper.trials=1")
    assert rows_of("sweep/trials.csv") == first
    store = mlflow.MlflowClient(uri)
    assert len(store.search_runs([store.get_experiment_by_name("http://me:hunter2@host").experiment_id])) == 2
    assert len(optuna.get_all_study_names("sqlite:///sweep/study.db")) == 2
    for name in ("study.db", "experiment/best.yaml"):
        stored = Path("sweep", name).read_bytes()
        assert b"http://me:***@host" in stored
        assert b"hunter2" not in stored


@pytest.mark.parametrize("searching", [False, True])
def test_a_killed_submitit_job_is_one_failed_job(lexigraph, monkeypatch, searching):
    """In a sweep it dies in mid-training, and in a search before it has written anything."""
    Path("rows.csv").write_text("text,label\n" + "comb,hair\nsoap,skin\n" * 20)
    sweep = ["run", "-m", "model=tfidf_lr", "dataset=table", "dataset.path=rows.csv", "hydra.sweep.dir=sweep"]
    sweep += ["hydra/launcher=submitit_local", "optimizer.fewest_classes=2"]
    start, jobs = submitit.LocalExecutor._submit_command, []

    def started(executor, command):
        jobs.append(job := start(executor, command))
        job._results_timeout_s = 0  # submitit would wait for a slow file system
        return job

    def kill_the_first():
        wait_for(lambda: jobs and psutil.Process(int(jobs[0].job_id)).children())
        if not searching:
            wait_for(lambda: list(Path("sweep").glob("*adam*/.checkpoints/*/*.ckpt")))
        for task in psutil.Process(int(jobs[0].job_id)).children(recursive=True):
            task.kill()

    monkeypatch.setattr(submitit.LocalExecutor, "_submit_command", started)
    with ThreadPoolExecutor() as pool:
        killing = pool.submit(kill_the_first)
        if searching:
            lexigraph(*sweep, "search=tfidf_lr", "hydra.sweeper.trials=2")
            assert [trial["state"] for trial in rows_of("sweep/trials.csv")] == ["fail", "complete"]
        else:
            with pytest.raises(SystemExit, match="1 of 2 jobs failed"):
                lexigraph(*sweep[:-1], *ENDLESS, "optimizer=adam,lbfgs")
            assert sorted(job.info.status for job in parent_and_jobs()[1]) == ["FINISHED", "KILLED"]
        killing.result()
    assert statuses() == ["finished", "killed"]
    assert "stopped from outside" in Path("sweep/report/report.md").read_text()


def test_submitit_jobs_log_to_a_server_and_a_run_outlives_it():
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--backend-store-uri",
        "sqlite:///server.db",
        "--workers",
        "1",
    ]
    with server(*command, env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}) as (uri, process):
        in_a_process(*SWEEP, "hydra/launcher=submitit_local", f"tracking.uri={uri}", "seed=0,1")
        parent, jobs = parent_and_jobs(uri)
        assert [run.info.status for run in (parent, *jobs)] == ["FINISHED"] * 3

        long = [*SMALL, *ENDLESS, "trainer.max_epochs=150", f"tracking.uri={uri}", "hydra.run.dir=run"]
        run = subprocess.Popen([*LEXIGRAPH, "run", *long], stderr=subprocess.PIPE, text=True)
        wait_for(lambda: list(Path("run").rglob("*.ckpt")))
        kill_tree(process)
        assert "MLflow does not have all of" in run.communicate(timeout=200)[1]
    assert (run.returncode, json_of("run/metrics.json")["epochs"]) == (0, 150)
