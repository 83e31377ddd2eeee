"""Where `trainer.*` puts the training. Lightning, which takes seconds to import, is asked only if need be."""

import json
import multiprocessing
from functools import cache
from typing import Any

import torch

from lexigraph.errors import UserError
from lexigraph.startup import importing_later


def device_for(options: dict[str, Any]) -> torch.device:
    """The device that Lightning picks. It also finds what is wrong with `trainer.*`, before any work."""
    return _placement(json.dumps(options))[0]


def check_processes(options: dict[str, Any], objection: str | None) -> None:
    if objection and _placement(json.dumps(options))[1] > 1:
        raise UserError(f"Several processes cannot share this training: {objection}. Set trainer.devices=1.")


def on_own_gpu(options: dict[str, Any]) -> dict[str, Any]:
    """The workers of a parallel sweep, which are numbered, take the machine's GPUs in turn."""
    worker = multiprocessing.current_process().name.rpartition("-")[2]
    if worker.isdecimal() and options["devices"] == 1 and device_for(options).type == "cuda":
        return options | {"devices": [int(worker) % torch.cuda.device_count()]}
    return options


@cache
def _placement(text: str) -> tuple[torch.device, int]:
    options = {
        name: value for name, value in json.loads(text).items() if name not in ("precision", "max_epochs")
    }
    on_cpu = ["cpu"] if torch.accelerator.is_available() else ["cpu", "auto"]
    if options in [{"accelerator": accelerator, "devices": 1} for accelerator in on_cpu]:
        return torch.device("cpu"), 1
    with importing_later():
        from lexigraph.training.trainer import make_trainer

    trainer = make_trainer(options)
    return trainer.strategy.root_device, trainer.world_size
