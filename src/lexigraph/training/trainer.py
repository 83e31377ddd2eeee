"""Lightning's Trainer, quiet and bare."""

import json
import logging
import multiprocessing
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from lexigraph.errors import UserError

# Our callbacks report, checkpoint and show progress at a fraction of the cost of Lightning's.
_BARE: dict[str, Any] = {
    "devices": 1,
    "logger": False,
    "enable_checkpointing": False,
    "enable_progress_bar": False,
    "enable_model_summary": False,
    "num_sanity_val_steps": 0,
    "inference_mode": False,
    "use_distributed_sampler": False,
}


def make_trainer(options: dict[str, Any]) -> pl.Trainer:
    try:
        with quiet_lightning():
            return pl.Trainer(**(_BARE | options))
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise UserError(f"Lightning refuses the trainer.* settings: {error}") from None


def device_for(options: dict[str, Any]) -> torch.device:
    """The device that Lightning picks. It also finds what is wrong with `trainer.*`, before any work."""
    return _placement(json.dumps(options))[0]


def check_processes(options: dict[str, Any], objection: str | None) -> None:
    if objection and _placement(json.dumps(options))[1] > 1:
        raise UserError(f"Several processes cannot share this training: {objection}. Set trainer.devices=1.")


@cache
def _placement(options: str) -> tuple[torch.device, int]:
    trainer = make_trainer(json.loads(options) | {"precision": "32-true"})
    return trainer.strategy.root_device, trainer.world_size


def on_own_gpu(options: dict[str, Any]) -> dict[str, Any]:
    """The workers of a parallel sweep, which are numbered, take the machine's GPUs in turn."""
    worker = multiprocessing.current_process().name.rpartition("-")[2]
    if worker.isdecimal() and options["devices"] == 1 and device_for(options).type == "cuda":
        return options | {"devices": [int(worker) % torch.cuda.device_count()]}
    return options


@contextmanager
def quiet_lightning() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
