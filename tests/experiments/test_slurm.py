"""With shell scripts for Slurm's commands. benchmarks/slurm.py runs the real ones."""

import os
from pathlib import Path

import pytest

from lexigraph.experiments.sweeps import slurm_queue
from running import QUICK, json_of

SWEEP = ["run", "-m", *QUICK, "parallel=slurm", "hydra.sweep.dir=sweep", "seed=0,1"]


@pytest.fixture
def commands(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(slurm_queue, "POLL_SECONDS", 0)

    def write(**scripts):
        for name, script in scripts.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)

    write(srun="", sbatch="echo Submitted batch job 7", sacct="echo JobID; exit 1")
    return write


def test_a_job_has_ended_once_two_answers_in_a_row_lack_it(commands, monkeypatch):
    monkeypatch.setenv("SQUEUE_PARTITION", "another")
    queue, verdicts = slurm_queue.Queue(["7_1"]), []
    present, absent = '[ "$SQUEUE_PARTITION" ] || echo 7_1', "echo 7_10"
    for script in (absent, present, absent, "exit 1", "exit 1", absent):
        commands(squeue=script)
        verdicts.append(queue.is_done("7_1"))
    assert verdicts == [False] * 5 + [True]


@pytest.mark.slow
def test_cancelled_jobs_end_the_sweep_on_a_cluster_without_accounting(lexigraph, commands):
    commands(squeue='case "$*" in *states=all*) echo 7_0 7_1;; esac')
    with pytest.raises(SystemExit, match="2 of 2 jobs failed"):
        lexigraph(*SWEEP)
    records = [json_of(path) for path in Path("sweep").glob("*/run.json")]
    assert [record["status"] for record in records] == ["killed"] * 2
    assert all("cancelled before it started" in record["error"] for record in records)


@pytest.mark.slow
def test_a_refusal_by_sbatch_is_a_plain_error(lexigraph, commands):
    commands(sbatch="echo 'sbatch: error: Invalid account' >&2; exit 1")
    with pytest.raises(SystemExit, match=r"Slurm refused the jobs\. Invalid account"):
        lexigraph(*SWEEP)


@pytest.mark.parametrize("key", ["nodes", "tasks_per_node"])
def test_a_job_of_several_tasks_is_refused(lexigraph, commands, key):
    with pytest.raises(SystemExit, match=f"Set hydra.launcher.{key}=1"):
        lexigraph(*SWEEP, f"hydra.launcher.{key}=2")


def test_a_machine_without_slurm_is_told_so(lexigraph, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match="srun is not on PATH"):
        lexigraph(*SWEEP)
