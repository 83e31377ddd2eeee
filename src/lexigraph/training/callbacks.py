"""What happens at the end of an epoch."""

import math
import time
from collections.abc import Callable
from typing import Any

import pytorch_lightning as pl
import torch

from lexigraph.errors import UserError
from lexigraph.optimizers import Optimizer
from lexigraph.runtime import Epoch


class Supervisor(pl.Callback):
    """Reports each epoch, stops early, and puts the best weights back from memory."""

    def __init__(self, optimizer: Optimizer, report: Callable[[Epoch], None]) -> None:
        self.optimizer, self.report = optimizer, report
        self.kept_epoch = 0
        self._best = (math.inf, math.inf)
        self._best_weights: dict[str, torch.Tensor] = {}
        self._previous_loss = math.inf

    def on_train_start(self, trainer: pl.Trainer, module: Any) -> None:
        self._clock = time.perf_counter()

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        epoch, means = trainer.current_epoch + 1, module.epoch_means()
        if not all(map(math.isfinite, means.values())):
            raise UserError(
                f"The loss became NaN or infinite in epoch {epoch}. Lower optimizer.lr (now "
                f"{self.optimizer.lr:g}), or try trainer.precision=32-true."
            )
        if self.optimizer.patience is None or "val/loss" not in means:
            self.kept_epoch = epoch
        elif (score := (means[f"val/{self.optimizer.monitor}"], means["val/loss"])) < self._best:
            self._best, self.kept_epoch = score, epoch
            self._best_weights = {name: tensor.clone() for name, tensor in module.state_dict().items()}
        elif epoch - self.kept_epoch >= self.optimizer.patience:
            trainer.should_stop = True
        if self.optimizer.converged(self._previous_loss, means["train/loss"]):
            trainer.should_stop = True
        self._previous_loss = means["train/loss"]
        started, self._clock = self._clock, time.perf_counter()
        self.report({"epoch": epoch, "seconds": self._clock - started, **means})

    def on_train_end(self, trainer: pl.Trainer, module: Any) -> None:
        if self._best_weights:
            module.load_state_dict(self._best_weights)
