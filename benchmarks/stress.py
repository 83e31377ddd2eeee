"""Sweeps under strain: python -m benchmarks.stress parallel|kills FOLDER. Too slow for the test suite."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import mlflow

from benchmarks.harness import ROOT


def sweep(folder: Path, *overrides: str) -> list[str]:
    places = [
        f"hydra.sweep.dir={folder}/sweep",
        f"cache_dir={folder}/cache",
        f"tracking.uri=sqlite:///{folder}/db",
    ]
    return [
        sys.executable,
        "-m",
        "src.run",
        "-m",
        "model=stgcn,swem",
        "dataset.rows=1000",
        *places,
        *overrides,
    ]


def statuses(folder: Path) -> Counter[str]:
    client = mlflow.MlflowClient(f"sqlite:///{folder}/db")
    runs = client.search_runs([client.get_experiment_by_name("lexigraph").experiment_id])  # type: ignore[union-attr]
    return Counter(run.info.status for run in runs)


def results(folder: Path) -> dict[str, object]:
    return {
        path.parent.name: (
            {
                name: value
                for name, value in json.loads(path.read_text()).items()
                if not name.startswith(("time", "memory"))
            },
            path.with_name("predictions.csv").read_bytes(),
            (path.parent / "model" / "arrays.safetensors").read_bytes(),
        )
        for path in (folder / "sweep").glob("*/metrics.json")
    }


def parallel(folder: Path) -> None:
    """16 jobs, 4 at a time, from an empty store and cache, five times over."""
    for attempt in range(5):
        place = folder / str(attempt)
        subprocess.run(
            sweep(place, "seed=range(8)", "parallel=local"), cwd=ROOT, check=True, capture_output=True
        )
        # A job that trains the vectors writes the entry; one that found it there leaves its time alone.
        (entry,) = (place / "cache").glob("features-fasttext-*/")
        first_end = min(path.stat().st_mtime for path in (place / "sweep").glob("*/history.csv"))
        assert entry.stat().st_mtime < first_end, "FastText was trained again"
        assert (len(results(place)), statuses(place)) == (16, {"FINISHED": 17})
        print(f"Round {attempt + 1}: 16 jobs finished and recorded, with one FastText entry.")


def kills(folder: Path) -> None:
    """kill -9, twenty times. Each waits for a kind of write, or for a random moment after a job starts."""
    overrides = "seed=range(12)", "checkpoint_seconds=0", "trainer.max_epochs=12"
    calm, struck = folder / "calm", folder / "struck"
    subprocess.run(sweep(calm, *overrides), cwd=ROOT, check=True, capture_output=True)
    signs = {
        "a cache write": "cache/.partial-*",
        "a checkpoint": "sweep/*/.checkpoints/*/*.partial",
        "a model save": "sweep/*/.partial-*",
        "a random moment": "sweep/*/run.json",
    }
    moments = ["a cache write"] * 3 + random.sample(list(signs)[1:], 17, counts=[4, 4, 9])
    for moment in moments:
        before = {path: path.stat().st_mtime for path in struck.glob(signs[moment])}
        process = subprocess.Popen(sweep(struck, *overrides), cwd=ROOT, stderr=subprocess.DEVNULL)
        while not _changed(struck, signs[moment], before):
            assert process.poll() is None, f"the sweep ended before {moment}"
        time.sleep(random.uniform(0, 1) if moment == "a random moment" else 0)
        os.kill(process.pid, signal.SIGKILL)
        process.wait()
        print(f"Killed at {moment}, with {len(results(struck))} jobs done.", flush=True)
    subprocess.run(sweep(struck, *overrides), cwd=ROOT, check=True, capture_output=True)
    assert len(results(calm)) == 24
    assert results(struck) == results(calm)
    assert statuses(struck)["FINISHED"] == 25, statuses(struck)
    assert "RUNNING" not in statuses(struck), statuses(struck)
    print(f"Scores, predictions and weights equal the undisturbed sweep's. MLflow: {dict(statuses(struck))}")


def _changed(folder: Path, pattern: str, before: dict[Path, float]) -> bool:
    try:
        return any(path.stat().st_mtime != before.get(path) for path in folder.glob(pattern))
    except FileNotFoundError:  # it was renamed meanwhile
        return False


if __name__ == "__main__":
    target = Path(sys.argv[2]).resolve()
    target.mkdir()
    {"parallel": parallel, "kills": kills}[sys.argv[1]](target)
