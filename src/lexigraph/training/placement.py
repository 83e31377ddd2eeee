"""Where `trainer.*` puts the training. Lightning, which takes seconds to import, is asked only if need be."""

import json
from functools import cache
from typing import Any

import torch

from lexigraph.core.errors import UserError
from lexigraph.core.ranks import rank_variables
from lexigraph.core.startup import importing_later
from lexigraph.ops.devices import accelerator_for, own_gpus
from lexigraph.training.arguments import PLACEMENT


def device_for(options: dict[str, Any]) -> torch.device:
    """The device that Lightning picks."""
    return _placement(json.dumps(options))[0]


def check_processes(options: dict[str, Any], obstacle: str | None) -> None:
    if obstacle and _placement(json.dumps(options))[1] > 1:
        raise UserError(f"Several processes cannot share this training: {obstacle}. Set trainer.devices=1.")


def on_own_gpu(options: dict[str, Any]) -> dict[str, Any]:
    """A job's options in this process."""
    _check_rank(options)
    if options["devices"] == 1 and device_for(options).type == "cuda":
        return options | {"devices": own_gpus(1)}
    return options


def _check_rank(options: dict[str, Any]) -> None:
    """A further process saves nothing, so it must have a first one to train with."""
    if (names := rank_variables()) and _placement(json.dumps(options))[1] == 1:
        raise UserError(
            f"By {' and '.join(names)}, this is a further process of a distributed run, but trainer.* asks "
            f"for one process. Set trainer.devices to match, or unset {' and '.join(names)} to run alone."
        )


@cache
def _placement(text: str) -> tuple[torch.device, int]:
    options = {
        name: value for name, value in json.loads(text).items() if name in PLACEMENT and value is not None
    }
    options["accelerator"] = accelerator_for(options.get("accelerator", "auto"))
    if options == {"accelerator": "cpu", "devices": 1}:
        return torch.device("cpu"), 1
    if options == {"accelerator": "cuda", "devices": 1} and torch.cuda.is_available():
        return torch.device("cuda", 0), 1
    with importing_later():
        from lexigraph.training.trainer import make_trainer

    trainer = make_trainer(options)
    return trainer.strategy.root_device, trainer.world_size
