"""Ways to run the command line in a test."""

import csv
import json
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import mlflow
import psutil

LEXIGRAPH = [sys.executable, str(Path(sys.executable).with_name("lexigraph"))]
SMALL = ["dataset.rows=300", "dataset.classes=4", "features.passes=2", "trainer.max_epochs=8", "model=stgcn"]
QUICK = ["dataset.rows=120", "dataset.classes=3", "model=tfidf_lr"]
SCAFFOLDING = (".lock", ".checkpoints", ".partial-run", ".swapping-run")


def in_a_process(*arguments, check=True, **options):
    done = subprocess.run(
        [*LEXIGRAPH, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def rows_of(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def json_of(path):
    return json.loads(Path(path).read_text())


def tracked_runs(uri=None):
    client = mlflow.MlflowClient(uri or f"sqlite:///{Path.cwd() / 'mlflow.db'}")
    return client.search_runs([client.get_experiment_by_name("lexigraph").experiment_id])


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(FileNotFoundError):  # a folder was renamed while it was being listed
            if condition():
                return
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def kill_tree(process):
    for member in [*psutil.Process(process.pid).children(recursive=True), process]:
        member.kill()
    process.wait()


@contextmanager
def server(*command, **options):
    """Starts `command --port PORT` on loopback, and gives its address and process once it answers."""
    port = free_port()
    process = subprocess.Popen([*map(str, command), "--port", str(port)], **options)

    def answers():
        assert process.poll() is None, "the server stopped"
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=2).status == 200
        except OSError:
            return False

    try:
        wait_for(answers)
        yield f"http://127.0.0.1:{port}", process
    finally:
        if process.poll() is None:
            kill_tree(process)


def files_under(folder):
    """What a reader finds in a run's folder, by name."""
    paths = [path for path in Path(folder).rglob("*") if path.is_file()]
    names = {path.relative_to(folder).as_posix(): path for path in paths}
    return {name: path.read_bytes() for name, path in names.items() if not name.startswith(SCAFFOLDING)}
