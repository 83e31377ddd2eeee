"""Lightning's Trainer, quiet and bare unless the user asks for more."""

import logging
import os
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy, SingleDeviceStrategy, Strategy
from pytorch_lightning.strategies.launchers import _MultiProcessingLauncher
from pytorch_lightning.utilities.exceptions import MisconfigurationException
from pytorch_lightning.utilities.warnings import PossibleUserWarning

from lexigraph.core.errors import UserError
from lexigraph.core.ranks import outside_launcher
from lexigraph.ops.devices import accelerator_for
from lexigraph.training.targets import instantiate

_PACKAGES = ("pytorch_lightning", "lightning_fabric")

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
    options = options | {"callbacks": list(options.get("callbacks", []))}  # Lightning adds to the list
    if isinstance(strategy := options.get("strategy"), dict):
        options["strategy"] = instantiate(strategy, Strategy, "trainer.strategy")
    try:
        with quiet_lightning():
            trainer = pl.Trainer(**options)
        if devices_and_nodes:  # Lightning would check only once the features are made
            cast(Any, trainer.strategy).cluster_environment.validate_settings(*devices_and_nodes)
    except (MisconfigurationException, ImportError, RuntimeError, TypeError, ValueError) as error:
        raise UserError(f"Lightning refuses the trainer.* settings: {error}") from None
    except KeyError as error:
        raise UserError(f"Lightning needs the launcher's variable {error}, which is not set.") from None
    if not isinstance(trainer.strategy, SingleDeviceStrategy | DDPStrategy) or isinstance(
        trainer.strategy.launcher, _MultiProcessingLauncher
    ):
        raise UserError(
            f"trainer.strategy={strategy} is not supported: the process that saves the model must train "
            "all of it. Choose auto or ddp."
        )
    return trainer


@contextmanager
def quiet_lightning(verbose: bool = False) -> Iterator[None]:
    """With `verbose`, only its tips are hidden: profilers and callbacks speak through its log."""
    loggers = [] if verbose else [logging.getLogger(name) for name in _PACKAGES]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            for category in (PossibleUserWarning, FutureWarning) if verbose else (Warning,):
                warnings.filterwarnings("ignore", category=category, module="|".join(_PACKAGES))
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


@contextmanager
def restoring_torch_flags() -> Iterator[None]:
    """A Trainer sets these for the whole process, and so for a sweep's later jobs."""
    deterministic, benchmark = torch.get_deterministic_debug_mode(), torch.backends.cudnn.benchmark
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(deterministic)
        torch.backends.cudnn.benchmark = benchmark


@contextmanager
def plain_lightning_errors(keys: list[str]) -> Iterator[None]:
    """What Lightning, a scheduler or DDP raises under these settings. The user's code keeps its traceback."""
    try:
        yield
    except Exception as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        origin = frame.f_globals.get("__name__", "")
        if keys and origin.startswith((*_PACKAGES, "torch.optim.lr_scheduler", "torch.nn.parallel")):
            raise UserError(f"Lightning cannot train with {', '.join(keys)}: {error}") from None
        raise
