"""Which device to use, its memory and its random numbers."""

import multiprocessing
import os
from contextlib import suppress
from pathlib import Path

import psutil
import torch

from lexigraph.core.errors import UserError
from lexigraph.core.ranks import outside_launcher

Devices = int | str | list[int]  # as `trainer.devices`: a count, "auto" or the GPUs' numbers


def accelerator_for(asked: str) -> str:
    """What `trainer.accelerator` means here. Never Apple's MPS, where known faults corrupt training."""
    if asked == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if asked in ("mps", "tpu", "xla"):
        raise UserError(
            f"trainer.accelerator={asked} is not allowed: choose from auto, cpu, cuda. "
            "Other devices are not seeded, and on Apple's MPS PyTorch can give wrong gradients."
        )
    return "cuda" if asked == "gpu" else asked


def own_gpus(devices: Devices) -> Devices:
    """The numbered workers of a parallel sweep take the GPUs in turn."""
    worker = multiprocessing.current_process().name.rpartition("-")[2]
    return [int(worker) % torch.cuda.device_count()] if worker.isdecimal() and devices == 1 else devices


def own_device(accelerator: str, devices: Devices) -> torch.device:
    """Where Lightning would train in this process, for work that it does not run."""
    if accelerator_for(accelerator) == "cpu":
        return torch.device("cpu")
    from pytorch_lightning.accelerators import CUDAAccelerator
    from pytorch_lightning.utilities.exceptions import MisconfigurationException

    try:
        gpus = CUDAAccelerator.parse_devices(-1 if devices == "auto" else devices) or []
    except (MisconfigurationException, ValueError):
        gpus = []
    if not gpus:
        raise UserError(
            f"trainer.devices={devices} does not match the {torch.cuda.device_count()} GPUs that torch sees. "
            "Change it, or set trainer.accelerator=cpu."
        )
    if isinstance(own := own_gpus(devices), list):
        gpus = own
    rank = os.environ.get("SLURM_LOCALID" if outside_launcher() == "srun" else "LOCAL_RANK", "0")
    return torch.device("cuda", gpus[int(rank) % len(gpus)])


def predicting_device() -> torch.device:
    """For a saved encoder or transformer. Other saved models are quick on the CPU."""
    return torch.device(accelerator_for("auto"))


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        reusable = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + reusable
    available = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # a container's limit; "max" where there is none
        limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
        available = min(available, limit - psutil.Process().memory_info().rss)
    return available


def reseed(device: torch.device, seed: int) -> None:
    """As `torch.manual_seed` for one device, and quick enough for every epoch."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.default_generators[device.index].manual_seed(seed)
