"""Sweeps and searches on a real Slurm of one node: python -m benchmarks.slurm NEW_FOLDER [CHECK...]

Run it as root on Linux, with Debian's slurmctld, slurmd, slurm-client and munge installed. The cluster has
network and process namespaces of its own, so it has only loopback, and its daemons end with this script.
"""

import csv
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

# The shell stays as process 1, to reap orphans. When it ends, the kernel kills the namespace.
ISOLATED = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", "sh", "-c", '"$@"; exit', "sh"]
MLFLOW = "http://127.0.0.1:5000"
RUN = [
    str(Path(sys.executable).with_name("lexigraph")),
    "run",
    "-m",
    "parallel=slurm",
    f"tracking.uri={MLFLOW}",
]
RUN += ["hydra.launcher.cpus_per_task=1", "hydra.launcher.mem_gb=1", "dataset.rows=120", "dataset.classes=3"]
# With so short a limit, submitit takes any USR2 for Slurm's warning that the time is up.
RUN += ["hydra.launcher.timeout_min=10"]
LONG = ["model=swem", "features=tfidf", "model.layers=[16]", "checkpoint_seconds=0"]
CONFIG = """\
ClusterName=lexigraph
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=2,batch_sched_delay=0
KillWait=1
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs=1 RealMemory=2048
PartitionName=main Nodes=ALL Default=YES
"""


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def wait_for(what: str, condition: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline:
        with suppress(OSError, subprocess.CalledProcessError):
            if found := condition():
                return found
        time.sleep(0.3)
    sys.exit(f"FAILED: waited in vain for {what}")


def expect(what: str, found: Any, wanted: Any) -> None:
    if found != wanted:
        sys.exit(f"FAILED: {what}: {found!r} instead of {wanted!r}")
    print(f"ok: {what}", flush=True)


def start(name: str, *command: str) -> subprocess.Popen[bytes]:
    with Path(f"{name}.log").open("w") as log:
        return subprocess.Popen(command, stdout=log, stderr=log)


def start_cluster() -> None:
    folder = Path.cwd()
    output("ip", "link", "set", "lo", "up")
    output("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # or getaddrinfo finds no IPv4 here
    Path("slurm.conf").write_text(CONFIG.format(folder=folder, host=socket.gethostname().partition(".")[0]))
    os.environ.update(SLURM_CONF=f"{folder}/slurm.conf", OMP_NUM_THREADS="1")
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    output("mungekey", "--keyfile=munge.key")
    files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
    start("munged", "munged", "-F", *(f"--{flag}={folder}/munge.{end}" for flag, end in files.items()))
    wait_for("munged", Path("munge.socket").exists)
    for daemon in ("slurmctld", "slurmd"):
        start(daemon, daemon, "-D")
    wait_for("the node", lambda: output("sinfo", "--noheader", "--format=%T") == "idle")
    server = ["mlflow", "server", "--backend-store-uri=sqlite:///server.db", "--workers=1"]
    start("mlflow", sys.executable, "-m", *server)
    wait_for("MLflow", lambda: urllib.request.urlopen(f"{MLFLOW}/health").status == 200)


def launch(name: str, *overrides: str) -> subprocess.Popen[bytes]:
    return start(name, *RUN, f"hydra.sweep.dir={name}", *overrides)


def ended(name: str, launcher: subprocess.Popen[bytes]) -> tuple[int, str]:
    wait_for(f"the end of {name}", lambda: launcher.poll() is not None)
    return launcher.returncode, Path(f"{name}.log").read_text()


def queued() -> list[str]:
    return output("squeue", "--noheader", "--array", "--format=%i").split()


def record(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "run.json").read_text())


def folder_of(task: int) -> Path | None:
    folders = (path.parent for path in Path("sweep").glob("*/run.json"))
    return next((folder for folder in folders if f"patience=100{task}" in record(folder)["overrides"]), None)


def runs_in_mlflow(name: str) -> list[str]:
    """The statuses of a sweep's jobs."""
    parent = json.loads(Path(name, "sweep.json").read_text())["mlflow_run"]
    query = {"experiment_ids": ["1"], "filter": f"tags.mlflow.parentRunId = '{parent}'"}
    request = urllib.request.Request(
        f"{MLFLOW}/api/2.0/mlflow/runs/search",
        json.dumps(query).encode(),
        {"Content-Type": "application/json"},
    )
    return sorted(run["info"]["status"] for run in json.load(urllib.request.urlopen(request))["runs"])


def rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def sweep() -> None:
    """Five equal jobs, since none runs out of patience. All but the first are disturbed in mid-training."""
    patience = "patience=1000,1001,1002,1003,1004"
    launcher = launch("sweep", *LONG, "trainer.max_epochs=1000", patience, "hydra.launcher.max_num_timeout=1")
    array = wait_for("the jobs", queued)[0].partition("_")[0]

    def training(task: int) -> str:
        folder = wait_for(f"job {task}", lambda: folder_of(task))
        wait_for(f"a checkpoint of job {task}", lambda: list(folder.glob(".checkpoints/*/*.ckpt")))
        return f"{array}_{task}"

    def disturb(task: int, *command: str) -> None:
        output(*command, training(task))
        wait_for("the job's end", lambda: f"{array}_{task}" not in output("squeue", "-rhtR,CG", "-o%i"))

    disturb(1, "scancel")
    disturb(2, "scontrol", "requeue")
    disturb(3, "scancel", "--signal=USR2")
    output("scontrol", "suspend", training(4))
    wait_for("the requeued jobs", lambda: queued() == [f"{array}_4"])
    time.sleep(35)  # time enough to be taken for lost
    output("scontrol", "resume", f"{array}_4")
    code, log = ended("sweep", launcher)

    expect("the sweep ends with one failure", (code, "1 of 5 jobs failed" in log), (1, True))
    folders = list(filter(None, map(folder_of, range(5))))
    statuses = [record(folder)["status"] for folder in folders]
    expect("the cancelled job is killed", statuses, ["finished", "killed", *["finished"] * 3])
    expect("MLflow has every attempt", runs_in_mlflow("sweep"), ["FINISHED"] * 4 + ["KILLED"] * 3)
    calm, _, requeued, timed_out, suspended = folders
    for task in (2, 3):
        text = Path(f"sweep/.submitit/{array}_{task}/{array}_{task}_0_log.err").read_text()
        expect(f"job {task} goes on from its checkpoint", text.count("Going on from"), 1)
    for name, folder in {"requeued": requeued, "timed-out": timed_out, "suspended": suspended}.items():
        expect(f"the {name} job ends as the undisturbed one", results(folder) == results(calm), True)


def results(folder: Path) -> list[Any]:
    losses = [(epoch["epoch"], epoch["train/loss"]) for epoch in rows(folder / "history.csv")]
    return [losses, rows(folder / "predictions.csv")]


def search() -> None:
    """A job array of two trials, one of them cancelled before it starts, and then a single job."""
    trials = ["search=linear_svm", "hydra.sweeper.trials=3", "hydra.launcher.array_parallelism=2"]
    launcher = launch("search", *trials)
    output("scancel", max(wait_for("the trials", queued)))
    expect("the search succeeds", ended("search", launcher)[0], 0)
    states = [trial["state"] for trial in rows(Path("search/trials.csv"))]
    expect("the cancelled trial fails alone", states, ["complete", "fail", "complete"])
    expect("it has best settings", Path("search/experiment/best.yaml").exists(), True)


def time_limit() -> None:
    launcher = launch("limit", *LONG, "trainer.max_epochs=1000000", "patience=null")
    wait_for("a checkpoint", lambda: list(Path("limit").glob("*/.checkpoints/*/*.ckpt")))
    output("scancel", "--signal=USR2", *queued())
    code, log = ended("limit", launcher)
    expect("a job out of time fails, and says why", (code, "timed-out" in log), (1, True))


def refusal() -> None:
    code, log = ended("refusal", launch("refusal", "model=linear_svm", "hydra.launcher.partition=absent"))
    plain = "invalid partition" in log and "Traceback" not in log
    expect("sbatch's refusal is a plain error", (code, plain), (1, True))


def interruption() -> None:
    held = "+hydra.launcher.additional_parameters.hold=true"
    launcher = launch("interruption", "model=linear_svm", "seed=0,1", held)
    wait_for("the jobs", queued)
    time.sleep(2)
    launcher.send_signal(signal.SIGTERM)
    advice = re.search(r"scancel \d+", ended("interruption", launcher)[1])
    expect("an interrupted sweep leaves its jobs, and says so", (len(queued()), bool(advice)), (2, True))
    output(*(advice[0].split() if advice else []))
    expect("its advice cancels them", queued(), [])


CHECKS = {check.__name__: check for check in (refusal, interruption, time_limit, search, sweep)}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(CHECKS):
        sys.exit(f"{__doc__}\nThe checks are {', '.join(CHECKS)}.")
    if os.getppid() != 1 or [name for _, name in socket.if_nameindex()] != ["lo"]:
        os.execvp(ISOLATED[0], [*ISOLATED, sys.executable, "-m", "benchmarks.slurm", *sys.argv[1:]])
    Path(sys.argv[1]).mkdir(parents=True)
    os.chdir(sys.argv[1])
    start_cluster()
    for name in sys.argv[2:] or CHECKS:
        CHECKS[name]()
