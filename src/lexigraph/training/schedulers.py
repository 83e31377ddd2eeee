"""The learning-rate schedule: the optimiser's warm-up, or the user's `scheduler`."""

from collections.abc import Mapping
from typing import Any, Literal

import pytorch_lightning as pl
import torch
from torch.optim.lr_scheduler import LambdaLR, LRScheduler, OneCycleLR, ReduceLROnPlateau

from lexigraph.core.errors import UserError
from lexigraph.core.runtime import Runtime
from lexigraph.parts import checked
from lexigraph.training.optimizers import Optimizer
from lexigraph.training.targets import instantiate, target_class

_Metric = Literal["val/loss", "val/accuracy", "train/loss"]


def monitored(spec: Mapping[str, Any] | None) -> str:
    """The metric whose plateaus lower the rate."""
    return checked((spec or {}).get("monitor", "val/loss"), _Metric, "scheduler.monitor")


def scheduler_config(
    optimizer: torch.optim.Optimizer, recipe: Optimizer, runtime: Runtime, trainer: pl.Trainer
) -> dict[str, Any] | None:
    """As `configure_optimizers` returns it."""
    if not runtime.scheduler and recipe.warmup is None:
        return None
    steps = int(trainer.estimated_stepping_batches)
    if not runtime.scheduler:
        return {"scheduler": LambdaLR(optimizer, lambda step: recipe.rate(step, steps)), "interval": "step"}
    return user_scheduler(optimizer, runtime, steps, recipe.max_epochs)


def user_scheduler(
    optimizer: torch.optim.Optimizer, runtime: Runtime, steps: int, epochs: int
) -> dict[str, Any]:
    spec = dict(runtime.scheduler or {})
    cls, monitor = target_class(spec, LRScheduler, "scheduler"), monitored(spec)
    interval = spec.pop("interval", "step" if issubclass(cls, OneCycleLR) else "epoch")
    checked(interval, Literal["epoch", "step"], "scheduler.interval")
    if not issubclass(cls, ReduceLROnPlateau):
        length = steps if interval == "step" else epochs
        lengths = {} if "epochs" in spec else {"total_steps": length, "T_max": length}
        return {"scheduler": instantiate(spec, cls, "scheduler", optimizer, **lengths), "interval": interval}
    if not runtime.reported:  # a refit has no validation rows, so it repeats the fit's rates
        shares = [rate / optimizer.defaults["lr"] for rate in runtime.learning_rates] or [1.0]
        return {"scheduler": LambdaLR(optimizer, lambda epoch: shares[min(epoch, len(shares) - 1)])}
    if interval == "step":
        raise UserError(f"{cls.__name__} looks at each epoch's score. Leave out scheduler.interval.")
    if monitor.startswith("val/") and runtime.trainer.get("limit_val_batches") == 0:
        raise UserError("trainer.limit_val_batches=0 leaves no validation. Set scheduler.monitor=train/loss.")
    spec.pop("monitor", None)
    mode = "max" if monitor == "val/accuracy" else "min"
    scheduler = instantiate(spec, cls, "scheduler", optimizer, mode=mode)
    return {"scheduler": scheduler, "monitor": "train/loss"}  # always there; NetworkModule does the stepping
