"""The LightningModule that trains every network."""

from collections import defaultdict
from typing import Any

import pytorch_lightning as pl
import torch

from lexigraph.core.runtime import Supervision
from lexigraph.models.base import Network
from lexigraph.ops.devices import reseed
from lexigraph.ops.head import by_autograd, head_loss
from lexigraph.training.datamodule import Batch
from lexigraph.training.losses import Loss
from lexigraph.training.optimizers import Optimizer


class NetworkModule(pl.LightningModule):
    def __init__(
        self, network: Network, loss: Loss, optimizer: Optimizer, supervision: Supervision, seed: int
    ) -> None:
        super().__init__()
        self.network, self.recipe, self.seed, self.rows = network, optimizer, seed, len(supervision.train)
        self.block_loss = loss.on(supervision.task)
        self.measures = {"val/loss": self.block_loss}
        if optimizer.monitor == "error":
            self.measures["val/error"] = by_autograd(supervision.task.mistakes)
        # Kept here, on the device, because `self.log` costs as much as a small graph's whole epoch.
        self._losses: dict[str, dict[int, tuple[torch.Tensor, int]]] = defaultdict(dict)

    def configure_optimizers(self) -> Any:
        optimizer = self.recipe.create(self.network)
        if self.recipe.warmup is None:
            return optimizer
        steps = int(self.trainer.estimated_stepping_batches)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: self.recipe.rate(step, steps))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_train_epoch_start(self) -> None:
        self._reseed()  # so that a run which resumes here draws what an undisturbed one would

    def training_step(self, batch: Batch, index: int) -> torch.Tensor:
        if self.recipe.searches:
            self._reseed()  # one dropout mask for every evaluation in the step
        loss = head_loss(self.network(batch.inputs), self.network.head, batch.targets, self.block_loss)
        loss = self.recipe.penalized(loss, self.network, self.rows)
        self._note("train/loss", index, loss.detach(), batch)
        return loss if batch.weight == 1 else loss * batch.weight

    def validation_step(self, batch: Batch, index: int) -> None:
        hidden = self.network(batch.inputs)
        for name, measure in self.measures.items():
            self._note(name, index, head_loss(hidden, self.network.head, batch.targets, measure), batch)

    def epoch_means(self) -> dict[str, float]:
        """The epoch's losses over all processes, fetched from the device in one go."""
        notes = {name: list(batches.values()) for name, batches in self._losses.items()}
        self._losses.clear()
        values = torch.stack([value for batches in notes.values() for value, _ in batches])
        fetched = iter(self.trainer.strategy.reduce(values).tolist())
        return {
            name: sum(rows * next(fetched) for _, rows in batches) / sum(rows for _, rows in batches)
            for name, batches in notes.items()
        }

    def _note(self, name: str, index: int, loss: torch.Tensor, batch: Batch) -> None:
        self._losses[name][index] = (loss if batch.weight == 1 else loss * batch.weight), batch.rows

    def _reseed(self) -> None:
        reseed(self.device, hash((self.seed, self.global_step)) % 2**63)
