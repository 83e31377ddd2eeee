"""What happens at the end of an epoch."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import Checkpoint

from lexigraph.core.errors import UserError
from lexigraph.core.runtime import Epoch
from lexigraph.training.optimizers import Optimizer


class EpochMonitor(pl.Callback):
    """Reports each epoch, stops early, and puts the best weights back from memory."""

    def __init__(self, optimizer: Optimizer, report: Callable[[Epoch], None]) -> None:
        self.optimizer, self.report = optimizer, report
        self.history: list[Epoch] = []
        self.kept_epoch = 0
        self.best_score: tuple[float, float] | None = None
        self.best_weights: dict[str, torch.Tensor] = {}

    def state_dict(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("history", "kept_epoch", "best_score", "best_weights")}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for epoch in self.history:
            self.report(epoch)

    def on_train_start(self, trainer: pl.Trainer, module: Any) -> None:
        self._clock = time.perf_counter()

    def on_train_epoch_start(self, trainer: pl.Trainer, module: Any) -> None:
        self._rate = {"lr": trainer.optimizers[0].param_groups[0]["lr"]} if module.runtime.scheduler else {}

    def on_validation_end(self, trainer: pl.Trainer, module: Any) -> None:
        if trainer.sanity_checking or self.optimizer.patience is None:
            return
        means = module.epoch_means()
        score = means[f"val/{self.optimizer.monitor}"], means["val/loss"]
        if self.best_score is None or score < self.best_score:
            self.kept_epoch, self.best_score = len(self.history) + 1, score
            self.best_weights = {name: tensor.clone() for name, tensor in module.state_dict().items()}

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        number, means = len(self.history) + 1, module.epoch_means()
        if not all(map(math.isfinite, means.values())):
            raise UserError(
                f"The loss became NaN or infinite in epoch {number}. Lower optimizer.lr (now "
                f"{self.optimizer.lr:g}), or try trainer.precision=32-true."
            )
        if self.best_score is None:
            self.kept_epoch = number
        may_stop = number >= (trainer.min_epochs or 0) and trainer.global_step >= (trainer.min_steps or 0)
        if may_stop and self._has_stalled(number, means):
            trainer.should_stop = True
        started, self._clock = self._clock, time.perf_counter()
        self.history.append({"epoch": number, "seconds": self._clock - started, **means, **self._rate})
        self.report(self.history[-1])

    def on_train_end(self, trainer: pl.Trainer, module: Any) -> None:
        if self.best_weights:
            module.load_state_dict(self.best_weights)

    def _has_stalled(self, number: int, means: dict[str, float]) -> bool:
        if "val/loss" in means and number - self.kept_epoch >= (self.optimizer.patience or math.inf):
            return True
        return number > 1 and self.optimizer.converged(self.history[-1]["train/loss"], means["train/loss"])


class MetricPublisher(pl.Callback):
    """Passes the measures to `self.log`, for the user's callbacks and loggers. It must come before them."""

    def setup(self, trainer: pl.Trainer, module: Any, stage: str) -> None:
        parts = {"model": module.network, "optimizer": module.recipe}
        settings = {
            f"{group}.{name}": value
            for group, part in parts.items()
            for name, value in part.settings().items()
            if isinstance(value, str | int | float | list | None)
        }
        for logger in trainer.loggers if trainer.enable_autolog_hparams else []:
            logger.log_hyperparams(settings)

    def on_train_batch_end(
        self, trainer: pl.Trainer, module: Any, output: Any, batch: Any, index: int
    ) -> None:
        module.log("train/loss_step", module.step_loss(index))

    def on_validation_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        self._publish(module, "val/")

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        self._publish(module, "train/")

    def _publish(self, module: Any, prefix: str) -> None:
        means = {name: value for name, value in module.epoch_means().items() if name.startswith(prefix)}
        module.log_dict(means, prog_bar=True, batch_size=1)


class Checkpointer(Checkpoint):
    """Saves a checkpoint to resume from, at the end of an epoch, once `seconds` have passed.

    Lightning runs a `Checkpoint` last, so the other callbacks' states include that epoch.
    """

    def __init__(self, path: Path, seconds: float) -> None:
        self.path, self.seconds = path, seconds
        self._due = time.monotonic() + seconds

    def on_train_epoch_end(self, trainer: pl.Trainer, module: Any) -> None:
        last = (
            trainer.should_stop
            or trainer.current_epoch + 1 == trainer.max_epochs
            or trainer.global_step == trainer.max_steps
        )
        if last or not trainer.strategy.broadcast(time.monotonic() >= self._due):
            return
        partial = self.path.with_suffix(".partial")
        trainer.save_checkpoint(partial, weights_only=False)
        if trainer.is_global_zero:
            partial.replace(self.path)
        self._due = time.monotonic() + self.seconds
