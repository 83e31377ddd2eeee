import multiprocessing
import os
import sys
from types import SimpleNamespace

import psutil
import pytest
import torch
from pytorch_lightning.accelerators import MPSAccelerator
from pytorch_lightning.utilities import rank_zero_only

from lexigraph.core.errors import UserError
from lexigraph.core.ranks import is_main_process
from lexigraph.ops.devices import own_device
from lexigraph.reporting import memory
from lexigraph.training import placement
from lexigraph.training.trainer import make_trainer
from toys import fitted, toy_corpus

ONE, TWO = ({"accelerator": "cpu", "devices": devices} for devices in (1, 2))
ADDRESS = "MASTER_ADDR=127.0.0.1 MASTER_PORT=29500"
TORCHRUN = f"{ADDRESS} TORCHELASTIC_RUN_ID=none WORLD_SIZE=2 GROUP_RANK=0"
SRUN = "SLURM_NTASKS=2 SLURM_NTASKS_PER_NODE=2 SLURM_NODEID=0 SLURM_JOB_NAME=train"


@pytest.fixture(autouse=True)
def first_rank_again(monkeypatch):
    """A Trainer keeps its rank in a global, and later tests' loggers would then write nothing."""
    monkeypatch.setattr(rank_zero_only, "rank", 0)


@pytest.fixture
def environment(monkeypatch):
    placement._placement.cache_clear()
    yield lambda text: monkeypatch.setattr(
        os, "environ", os.environ | dict(v.split("=") for v in text.split())
    )
    placement._placement.cache_clear()


@pytest.mark.parametrize(
    "variables",
    [
        "RANK=1",
        "LOCAL_RANK=1 NODE_RANK=2",
        f"RANK=1 WORLD_SIZE=2 {ADDRESS}",
        "SLURM_PROCID=3",
        "SLURM_NTASKS=4",
        "SLURM_NTASKS=4 SLURM_PROCID=0",
        "SLURM_NTASKS=4 SLURM_PROCID=1 SLURM_JOB_NAME=bash",
    ],
)
@pytest.mark.slow
def test_stray_variables_leave_one_process_in_charge(environment, variables):
    environment(variables)
    assert is_main_process()
    assert placement.on_own_gpu(ONE) == ONE
    evaluation = fitted(toy_corpus(), "model=tfidf_lr", "trainer.accelerator=cpu")
    assert evaluation.score(evaluation.predict())["val/accuracy"] == 1


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize(
    ("variables", "options"),
    [
        (f"{ADDRESS} LOCAL_RANK=#", TWO),
        (f"{ADDRESS} LOCAL_RANK=# RANK=5 SLURM_NTASKS=1 SLURM_PROCID=0", TWO),
        (f"{ADDRESS} NODE_RANK=#", ONE | {"num_nodes": 2, "strategy": "ddp"}),
        (f"{TORCHRUN} RANK=# LOCAL_RANK=#", TWO),
        (f"{SRUN} SLURM_PROCID=# SLURM_LOCALID=#", TWO),
    ],
)
def test_a_launchers_processes_know_their_ranks(environment, variables, options, rank):
    environment(variables.replace("#", str(rank)))
    trainer = make_trainer(placement.on_own_gpu(options))
    assert (trainer.global_rank, trainer.world_size, is_main_process()) == (rank, 2, rank == 0)


@pytest.mark.parametrize(
    ("variables", "options", "message"),
    [
        (f"{SRUN} SLURM_PROCID=1 SLURM_LOCALID=1", ONE, "unset SLURM_PROCID"),
        (f"{TORCHRUN} RANK=1 LOCAL_RANK=1", ONE, "unset RANK"),
        (f"{TORCHRUN} RANK=0 LOCAL_RANK=0", TWO | {"devices": 3}, "does not match"),
        (f"{SRUN} SLURM_NTASKS=4 SLURM_PROCID=0 SLURM_LOCALID=0", TWO, "srun started 4 processes"),
        ("SLURM_NTASKS=4 SLURM_PROCID=0", TWO, "ntasks-per-node"),
        ("LOCAL_RANK=0", TWO, "not by a launcher"),
        (f"{ADDRESS} NODE_RANK=1", TWO, "not by a launcher"),
    ],
)
def test_a_launch_that_differs_from_the_settings_is_refused(environment, variables, options, message):
    environment(variables)
    with pytest.raises(UserError, match=message):
        placement.device_for(placement.on_own_gpu(options))


@pytest.fixture
def four_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)


@pytest.mark.usefixtures("four_gpus")
@pytest.mark.parametrize(
    ("devices", "variables", "process", "gpu"),
    [
        (1, "", "MainProcess", 0),
        (1, "LOCAL_RANK=3", "MainProcess", 0),
        ([2], "", "MainProcess", 2),
        ("1,3", f"{ADDRESS} LOCAL_RANK=1", "MainProcess", 3),
        ("auto", f"{SRUN} SLURM_PROCID=1 SLURM_LOCALID=1", "MainProcess", 1),
        (1, "", "LokyProcess-7", 3),
        ([2], "", "LokyProcess-7", 2),
    ],
)
def test_work_outside_lightning_takes_the_same_gpu(
    environment, monkeypatch, devices, variables, process, gpu
):
    environment(variables)
    monkeypatch.setattr(multiprocessing.current_process(), "name", process)
    assert own_device("auto", devices) == torch.device("cuda", gpu)
    assert own_device("cpu", devices) == torch.device("cpu")


@pytest.mark.usefixtures("four_gpus")
@pytest.mark.parametrize("devices", [0, 5, [4], "many"])
def test_a_gpu_that_is_not_there_is_refused(devices):
    with pytest.raises(UserError, match="the 4 GPUs that torch sees"):
        own_device("cuda", devices)


@pytest.mark.usefixtures("environment")
def test_a_mac_trains_on_its_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(MPSAccelerator, "is_available", staticmethod(lambda: True))
    automatic = {"accelerator": "auto", "devices": 1}
    assert placement.device_for(automatic).type == make_trainer(automatic).strategy.root_device.type == "cpu"
    with pytest.raises(UserError, match="accelerator=mps is not allowed"):
        placement.device_for({"accelerator": "mps", "devices": 1})


def test_the_peak_memory_on_windows_needs_no_resource_module(monkeypatch):
    monkeypatch.setattr(memory, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setitem(sys.modules, "resource", None)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(peak_wset=3 * 2**29))
    assert memory.peak_gib() == 1.5
