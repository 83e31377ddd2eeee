"""Which device to use, its memory and its random numbers."""

from contextlib import suppress
from pathlib import Path

import psutil
import torch

from lexigraph.core.errors import UserError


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
