"""The LightningModule that trains every network."""

from collections import defaultdict
from typing import Any

import pytorch_lightning as pl
import torch
from torch.optim.lr_scheduler import ReduceLROnPlateau

from lexigraph.core.runtime import Runtime, Supervision
from lexigraph.models.base import Network
from lexigraph.ops.devices import reseed
from lexigraph.ops.head import BlockLoss, by_autograd, head_loss
from lexigraph.training.accuracy import CountingLoss
from lexigraph.training.datamodule import Batch
from lexigraph.training.losses import Loss
from lexigraph.training.optimizers import Optimizer
from lexigraph.training.schedulers import monitored, scheduler_config


class NetworkModule(pl.LightningModule):
    def __init__(
        self, network: Network, loss: Loss, optimizer: Optimizer, supervision: Supervision, runtime: Runtime
    ) -> None:
        super().__init__()
        self.network, self.recipe, self.runtime = network, optimizer, runtime
        self.task, self.rows = supervision.task, len(supervision.train)
        self.block_loss = loss.on(supervision.task)
        # Kept here, on the device, because `self.log` costs as much as a small graph's whole epoch.
        self._losses: dict[str, dict[int, tuple[torch.Tensor, int]]] = defaultdict(dict)
        self._means: dict[str, float] | None = None

    def configure_optimizers(self) -> Any:
        optimizer = self.recipe.create(self.network)
        config = scheduler_config(optimizer, self.recipe, self.runtime, self.trainer)
        return {"optimizer": optimizer, "lr_scheduler": config} if config else optimizer

    def on_train_epoch_start(self) -> None:
        self._losses.clear()
        self._reseed()  # so that a run which resumes here draws what an undisturbed one would

    def on_train_epoch_end(self) -> None:
        """Lightning would step on a plateau after the checkpoint is saved, and on stale scores too."""
        for config in self.trainer.lr_scheduler_configs:
            score = self.epoch_means().get(monitored(self.runtime.scheduler))
            if isinstance(config.scheduler, ReduceLROnPlateau) and score is not None:
                config.scheduler.step(score)

    def lr_scheduler_step(self, scheduler: Any, metric: Any) -> None:
        if not isinstance(scheduler, ReduceLROnPlateau):
            scheduler.step()

    def configure_gradient_clipping(
        self,
        optimizer: Any,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """Lightning will not clip for a fused optimiser, lest gradients be scaled. In bfloat16 none are."""
        if gradient_clip_val:
            plugin = self.trainer.precision_plugin
            clip = (
                plugin.clip_grad_by_value if gradient_clip_algorithm == "value" else plugin.clip_grad_by_norm
            )
            clip(optimizer, gradient_clip_val)

    def training_step(self, batch: Batch, index: int) -> torch.Tensor:
        if self.recipe.searches:
            self._reseed()  # one dropout mask for every evaluation in the step
        loss = head_loss(self.network(batch.inputs), self.network.head, batch.targets, self.block_loss)
        loss = self.recipe.penalized(loss, self.network, self.rows)
        self._note("train/loss", index, loss.detach(), batch)
        return loss if batch.weight == 1 else loss * batch.weight

    def validation_step(self, batch: Batch, index: int) -> None:
        hidden, counting = self.network(batch.inputs), CountingLoss(self.block_loss, self.task)
        measures: dict[str, BlockLoss] = {"val/loss": counting}
        if self.recipe.monitor == "error":
            measures["val/error"] = by_autograd(self.task.mistakes)
        for name, measure in measures.items():
            self._note(name, index, head_loss(hidden, self.network.head, batch.targets, measure), batch)
        self._note("val/accuracy", index, counting.accuracy(), batch)

    def epoch_means(self) -> dict[str, float]:
        """The epoch's measures so far, over all processes, fetched from the device in one go."""
        if self._means is None:
            notes = {name: list(batches.values()) for name, batches in self._losses.items()}
            values = torch.stack([value for batches in notes.values() for value, _ in batches])
            fetched = iter(self.trainer.strategy.reduce(values).tolist())
            self._means = {
                name: sum(rows * next(fetched) for _, rows in batches) / sum(rows for _, rows in batches)
                for name, batches in notes.items()
            }
        return self._means

    def step_loss(self, index: int) -> torch.Tensor:
        return self._losses["train/loss"][index][0]

    def _note(self, name: str, index: int, loss: torch.Tensor, batch: Batch) -> None:
        self._losses[name][index] = (loss if batch.weight == 1 else loss * batch.weight), batch.rows
        self._means = None

    def _reseed(self) -> None:
        reseed(self.device, hash((self.runtime.seed, self.global_step)) % 2**63)
