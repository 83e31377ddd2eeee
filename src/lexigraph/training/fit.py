"""One network trained by Lightning's Trainer."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from lexigraph.console import progress
from lexigraph.errors import UserError
from lexigraph.losses import Loss
from lexigraph.models.base import Network
from lexigraph.ops.precision import fast_bfloat16
from lexigraph.optimizers import Optimizer
from lexigraph.runtime import Epoch, Runtime, Supervision
from lexigraph.stages import Inputs
from lexigraph.training.callbacks import Supervisor
from lexigraph.training.datamodule import RowsDataModule
from lexigraph.training.module import NetworkModule

# Our callback reports, checkpoints and shows progress at a fraction of their cost.
_BARE: dict[str, Any] = {
    "devices": 1,
    "logger": False,
    "enable_checkpointing": False,
    "enable_progress_bar": False,
    "enable_model_summary": False,
    "num_sanity_val_steps": 0,
    "inference_mode": False,
}


def fit_network(
    network: Network,
    loss: Loss,
    optimizer: Optimizer,
    inputs: Inputs,
    supervision: Supervision,
    runtime: Runtime,
) -> int:
    """Trains in place, leaves the network on the device, and returns the epoch whose weights it has."""
    with _quiet_lightning(), progress(None, "Training", total=optimizer.max_epochs, unit=" epochs") as bar:

        def report(epoch: Epoch) -> None:
            bar.set_postfix({name: value for name, value in epoch.items() if "/" in name}, refresh=False)
            bar.update()
            runtime.on_epoch(epoch)

        supervisor = Supervisor(optimizer, report)
        options = runtime.trainer | {"max_epochs": optimizer.max_epochs, "callbacks": [supervisor]}
        device = device_for(runtime.trainer)
        if options.get("precision", "auto") == "auto":
            options["precision"] = (
                "bf16-mixed" if fast_bfloat16(device) and not optimizer.searches else "32-true"
            )
        network.to(device).train()
        network.prepare(inputs, supervision.train)
        data = RowsDataModule(network, inputs, supervision, optimizer.batch_size, runtime.seed)
        _trainer(options).fit(NetworkModule(network, loss, optimizer, supervision), datamodule=data)
    network.zero_grad()
    network.to(device).eval()
    return supervisor.kept_epoch


def device_for(options: dict[str, Any]) -> torch.device:
    """The device that Lightning picks. It also finds what is wrong with `trainer.*`, before any work."""
    with _quiet_lightning():
        trainer = _trainer(options | {"precision": "32-true"})
    if trainer.world_size > 1:
        raise UserError(
            "One model trains on one device. Set trainer.devices=1, or pick one: trainer.devices=[2]."
        )
    return trainer.strategy.root_device


def _trainer(options: dict[str, Any]) -> pl.Trainer:
    try:
        return pl.Trainer(**(_BARE | options))
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise UserError(f"Lightning refuses the trainer.* settings: {error}") from None


@contextmanager
def _quiet_lightning() -> Iterator[None]:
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
