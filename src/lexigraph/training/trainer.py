"""Lightning's Trainer, quiet and bare."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import pytorch_lightning as pl
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from lexigraph.core.errors import UserError
from lexigraph.core.ranks import outside_launcher
from lexigraph.ops.devices import accelerator_for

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
    """The settings say how many processes train. Left alone, Lightning would take Slurm's word for it."""
    options = _BARE | options | {"accelerator": accelerator_for(options.get("accelerator", "auto"))}
    trainer = _trainer({"plugins": [LightningEnvironment()]} | options)
    if (asked := trainer.world_size) == 1:
        return trainer
    if launcher := outside_launcher():
        trainer = _trainer(options, (trainer.num_devices, trainer.num_nodes))
        if trainer.world_size != asked:
            raise UserError(
                f"{launcher} started {trainer.world_size} processes, and trainer.* asks for {asked}. "
                "Make trainer.devices times trainer.num_nodes match."
            )
    elif trainer.global_rank >= asked or (
        "MASTER_PORT" not in os.environ and (trainer.global_rank or "LOCAL_RANK" in os.environ)
    ):
        raise UserError(  # Lightning would wait for processes that nobody starts
            "LOCAL_RANK or NODE_RANK is set, but not by a launcher of this run. Unset them or, for several "
            "hosts, set MASTER_ADDR, MASTER_PORT and +trainer.num_nodes too."
        )
    return trainer


def _trainer(options: dict[str, Any], devices_and_nodes: tuple[int, int] | None = None) -> pl.Trainer:
    try:
        with quiet_lightning():
            trainer = pl.Trainer(**options)
        if devices_and_nodes:  # Lightning would check only once the features are made
            cast(Any, trainer.strategy).cluster_environment.validate_settings(*devices_and_nodes)
    except (MisconfigurationException, RuntimeError, TypeError, ValueError) as error:
        raise UserError(f"Lightning refuses the trainer.* settings: {error}") from None
    except KeyError as error:
        raise UserError(f"Lightning needs the launcher's variable {error}, which is not set.") from None
    return trainer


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
