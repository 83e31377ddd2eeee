"""What happens at the end of an epoch."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch

from lexigraph.core.errors import UserError
from lexigraph.core.runtime import Epoch
from lexigraph.training.optimizers import Optimizer


class EpochMonitor(pl.Callback):
    """Reports each epoch, stops early, and puts the best weights back from memory."""

    def __init__(self, optimizer: Optimizer, report: Callable[[Epoch], None]) -> None:
        self.optimizer, self.report = optimizer, report
        self.history: list[Epoch] = []
        self.kept_epoch = 0
        self.best_weights: dict[str, torch.Tensor] = {}

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history, "kept_epoch": self.kept_epoch, "best_weights": self.best_weights}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for epoch in self.history:
            self.report(epoch)

    def on_train_start(self, trainer: pl.Trainer, module: Any) -> None:
        self._clock = time.perf_counter()

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        number, means = len(self.history) + 1, module.epoch_means()
        if not all(map(math.isfinite, means.values())):
            raise UserError(
                f"The loss became NaN or infinite in epoch {number}. Lower optimizer.lr (now "
                f"{self.optimizer.lr:g}), or try trainer.precision=32-true."
            )
        if self.optimizer.patience is None or "val/loss" not in means:
            self.kept_epoch = number
        elif number == 1 or self._standing(means) < self._standing(self.history[self.kept_epoch - 1]):
            self.kept_epoch = number
            self.best_weights = {name: tensor.clone() for name, tensor in module.state_dict().items()}
        elif number - self.kept_epoch >= self.optimizer.patience:
            trainer.should_stop = True
        if self.history and self.optimizer.converged(self.history[-1]["train/loss"], means["train/loss"]):
            trainer.should_stop = True
        started, self._clock = self._clock, time.perf_counter()
        self.history.append({"epoch": number, "seconds": self._clock - started, **means})
        self.report(self.history[-1])

    def on_train_end(self, trainer: pl.Trainer, module: Any) -> None:
        if self.best_weights:
            module.load_state_dict(self.best_weights)

    def _standing(self, epoch: Epoch) -> tuple[float, float]:
        return epoch[f"val/{self.optimizer.monitor}"], epoch["val/loss"]


class Checkpointer(pl.Callback):
    """Saves a checkpoint to resume from, at the end of an epoch, once `seconds` have passed."""

    def __init__(self, path: Path, seconds: float) -> None:
        self.path, self.seconds = path, seconds
        self._due = time.monotonic() + seconds

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        last = trainer.should_stop or trainer.current_epoch + 1 == trainer.max_epochs
        if last or not trainer.strategy.broadcast(time.monotonic() >= self._due):
            return
        partial = self.path.with_suffix(".partial")
        trainer.save_checkpoint(partial, weights_only=False)
        if trainer.is_global_zero:
            partial.replace(self.path)
        self._due = time.monotonic() + self.seconds
