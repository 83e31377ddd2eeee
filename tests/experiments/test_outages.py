"""An MLflow server that fails, behind a proxy that the tests control."""

import base64
import http.client
import os
import shutil
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mlflow
import pytest

from lexigraph.experiments.run import Experiment
from lexigraph.experiments.tracking import logged_model, publishing
from lexigraph.experiments.tracking import tracker as tracking
from lexigraph.reporting.claim import claimed
from running import QUICK, json_of, rows_of, server

pytestmark = pytest.mark.slow

PASSWORD = "s3cr3t-w0rd"


@pytest.fixture(scope="module")
def backend(tmp_path_factory, empty_store):
    folder = tmp_path_factory.mktemp("server")
    shutil.copy(empty_store, folder)
    command = sys.executable, "-m", "mlflow", "server", "--backend-store-uri", "sqlite:///mlflow.db"
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
    with server(*command, "--workers", "1", cwd=folder, env=os.environ | quiet) as (uri, _):
        yield uri, folder


class Forwarder(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.logins.add(self.headers.get("Authorization"))
        fault = self.server.fault(self.path)
        if fault == "hang":
            self.server.closing.wait()
        if fault in ("hang", "drop"):
            return
        status, content = fault, b"refused"
        if not isinstance(fault, int):
            upstream = http.client.HTTPConnection(self.server.upstream.removeprefix("http://"))
            upstream.request(self.command, self.path, body, {"Content-Type": "application/json"})
            answer = upstream.getresponse()
            status, content = answer.status, answer.read()
        if fault != "lose the answer":
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = forward  # noqa: N815

    def log_message(self, *arguments):
        pass


class Proxy(ThreadingHTTPServer):
    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.upstream, self.closing, self.logins = upstream, threading.Event(), set()
        self.uri, self.experiment = f"http://127.0.0.1:{self.server_port}", uuid.uuid4().hex
        self.options = [*QUICK, f"tracking.experiment=x{self.experiment}", f"tracking.uri={self.uri}"]
        self.client = mlflow.MlflowClient(upstream)
        self.mend()

    def mend(self):
        self.fault = lambda path: None

    def runs(self):
        experiment = self.client.get_experiment_by_name(f"x{self.experiment}").experiment_id
        return self.client.search_runs([experiment], order_by=["start_time"])

    def assert_has(self, folder):
        """All of the folder's run, and once only."""
        run = self.client.get_run(json_of(f"{folder}/run.json")["mlflow_run"])
        assert (run.info.status, run.data.params["chosen.model"]) == ("FINISHED", "tfidf_lr")
        assert "unsent" not in run.data.tags
        assert json_of(f"{folder}/metrics.json").items() <= run.data.metrics.items()
        assert len(self.client.get_metric_history(run.info.run_id, "test/accuracy")) == 1
        curve = self.client.get_metric_history(run.info.run_id, "curve/val/loss")
        losses = [float(epoch["val/loss"]) for epoch in rows_of(f"{folder}/history.csv")]
        assert [point.value for point in curve] == pytest.approx(losses, rel=1e-5)
        assert "predictions.csv" in [item.path for item in self.client.list_artifacts(run.info.run_id)]
        (output,) = run.outputs.model_outputs
        assert self.client.get_logged_model(output.model_id).status == "READY"


@pytest.fixture
def proxy(backend, monkeypatch, tmp_path):
    # The package travels with each model, a request for each file. One file is enough here.
    ((package := tmp_path / "package") / "inference").mkdir(parents=True)
    shutil.copy(logged_model._PACKAGE / "inference" / "logged_script.py", package / "inference")
    monkeypatch.setattr(logged_model, "_PACKAGE", package)
    monkeypatch.setattr(tracking, "RETRY_SECONDS", 0)
    with Proxy(backend[0]) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield proxy
        proxy.closing.set()
        proxy.shutdown()


def on_saving(monkeypatch, action):
    save = Experiment._save
    monkeypatch.setattr(Experiment, "_save", lambda *arguments: (action(), save(*arguments)))


def fail_to_train(lexigraph, proxy):
    """The quickest run that reaches MLflow."""
    with pytest.raises(SystemExit, match="val split is empty"):
        lexigraph("run", *proxy.options, "split.shares=[0.8,0,0.2]")


def unsent():
    return len(list(Path().glob(".unsent-*")))


def test_a_refused_upload_fails_nothing_and_the_next_run_sends_it(lexigraph, proxy, capsys):
    proxy.fault = lambda path: 413 if path.endswith("arrays.safetensors") else None
    lexigraph("run", *proxy.options, "hydra.run.dir=run")
    assert "MLflow does not have all of run" in capsys.readouterr().err
    assert "413" in proxy.runs()[0].data.tags["unsent"]

    proxy.mend()
    with claimed(Path("run")):
        fail_to_train(lexigraph, proxy)
    assert unsent() == 1
    fail_to_train(lexigraph, proxy)
    proxy.assert_has("run")
    assert ([run.info.status for run in proxy.runs()], unsent()) == (["FINISHED", "FAILED", "FAILED"], 0)


def test_a_short_outage_is_sat_out(lexigraph, proxy, monkeypatch):
    def go_away():
        back = time.monotonic() + 1.5
        proxy.fault = lambda path: "drop" if time.monotonic() < back else None

    monkeypatch.setattr(tracking, "RETRY_SECONDS", 10)
    on_saving(monkeypatch, go_away)
    lexigraph("run", *proxy.options, "hydra.run.dir=run")
    proxy.assert_has("run")
    assert unsent() == 0


def test_a_hung_server_holds_a_run_up_briefly(lexigraph, proxy, monkeypatch):
    hung = []

    def hang():
        monkeypatch.setattr(publishing, "TIMEOUT_SECONDS", 1)
        proxy.fault = lambda path: hung.append(time.monotonic()) or "hang"

    on_saving(monkeypatch, hang)
    lexigraph("run", *proxy.options, "hydra.run.dir=run")
    assert time.monotonic() - hung[0] < 8
    assert (json_of("run/run.json")["status"], proxy.runs()[0].info.status) == ("finished", "RUNNING")
    with pytest.raises(SystemExit, match=r"Cannot start a run in MLflow.*does not answer"):
        lexigraph("run", *proxy.options)
    assert unsent() == 1


def test_jobs_that_end_during_an_outage_are_sent_with_the_sweep(lexigraph, proxy, monkeypatch):
    saves = iter([lambda path: 503, lambda path: "lose the answer" if "runs/create" in path else None])
    on_saving(monkeypatch, lambda: setattr(proxy, "fault", next(saves)))
    lexigraph("run", "-m", *proxy.options, "seed=0,1", "hydra.sweep.dir=sweep")
    parent, *jobs = proxy.runs()
    assert [job.data.tags["mlflow.parentRunId"] for job in jobs] == [parent.info.run_id] * 2
    assert (parent.info.status, unsent()) == ("FINISHED", 0)
    for folder in Path("sweep").glob("*seed=*"):
        proxy.assert_has(folder)


def test_a_killed_run_is_marked_by_the_next_one(lexigraph, proxy, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tracking.Tracker, "end", lambda *arguments: None)
        fail_to_train(lexigraph, proxy)
    fail_to_train(lexigraph, proxy)
    killed, failed = (run.info for run in proxy.runs())
    assert (killed.status, failed.status) == ("KILLED", "FAILED")
    assert killed.end_time < failed.start_time


@pytest.mark.parametrize(("setting", "sent"), [("null", False), ("true", True)])
def test_texts_go_to_a_server_only_when_asked_for(lexigraph, proxy, backend, setting, sent):
    mark = uuid.uuid4().hex
    rows = (f"{mark} and {word} {row},{row % 2}\n" for row, word in enumerate(["comb", "soap", "gel"] * 20))
    Path("rows.csv").write_text("text,label\n" + "".join(rows))
    table = "model=tfidf_lr", "dataset=table", "dataset.path=rows.csv", f"tracking.texts={setting}"
    lexigraph("run", "-m", *table, *proxy.options[-2:], "hydra.sweep.dir=sweep")
    text = f"{mark} and".encode()
    assert text in Path("sweep/report/report.html").read_bytes()
    holding = {path.name for path in backend[1].rglob("*") if path.is_file() and text in path.read_bytes()}
    assert holding >= {"report.html", "least_sure.csv"} if sent else not holding
    sweep, job = (run.info.run_id for run in proxy.runs())
    assert "report.html" in [item.path for item in proxy.client.list_artifacts(sweep)]
    assert Path(mlflow.artifacts.download_artifacts(f"runs:/{job}/model", dst_path="got"), "MLmodel").exists()


@pytest.mark.parametrize(("setting", "sent"), [("null", False), ("true", True)])
def test_an_error_that_quotes_a_text_follows_the_same_rule(lexigraph, proxy, backend, setting, sent):
    mark = uuid.uuid4().hex
    Path("rows.csv").write_text(f"{mark} comb,hair\nsoap,skin\n")  # it has no header
    table = "model=tfidf_lr", "dataset=table", "dataset.path=rows.csv", f"tracking.texts={setting}"
    with pytest.raises(SystemExit, match="1 of 1 jobs failed"):
        lexigraph("run", "-m", *table, *proxy.options[-2:], "hydra.sweep.dir=sweep")
    assert mark in Path("sweep/report/report.html").read_text()
    sweep, job = proxy.runs()
    (report,) = backend[1].rglob(f"{sweep.info.run_id}/artifacts/report.html")
    for shown in job.data.tags["error"], sweep.data.tags["mlflow.note.content"], report.read_text():
        assert (mark in shown, "may quote a text" in shown) == (sent, not sent)


@pytest.mark.parametrize("given_in", ["override", "environment"])
def test_no_file_or_message_holds_the_password(lexigraph, proxy, backend, monkeypatch, capfd, given_in):
    uri, options = proxy.uri.replace("://", f"://ann:{PASSWORD}@"), proxy.options[:-1]
    monkeypatch.setenv("LEXIGRAPH_TRACKING_URI", "")  # so that it is put back
    if given_in == "override":
        options.append(f"tracking.uri={uri}")
    else:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    space = "hydra.sweeper.trials=1", "+hydra.sweeper.max_batch_size=1", "score_test=false", "seed=0,1"
    lexigraph("run", "-m", "hydra/sweeper=search", *space, *options, "hydra.sweep.dir=search")
    proxy.fault = lambda path: 403 if "mlflow-artifacts" in path else None
    lexigraph("run", "-m", *options)
    lexigraph("run", *options)
    lexigraph("ui", "--uri", uri)

    assert proxy.logins == {f"Basic {base64.b64encode(f'ann:{PASSWORD}'.encode()).decode()}"}
    shown = "".join(capfd.readouterr())
    assert "403" in shown
    assert PASSWORD not in shown
    files = [path for folder in (Path(), backend[1]) for path in folder.rglob("*") if path.is_file()]
    assert {"best.yaml", "study.db", "hydra.yaml", "multirun.yaml", "MLmodel"} <= {
        path.name for path in files
    }
    assert [path for path in files if PASSWORD.encode() in path.read_bytes()] == []
