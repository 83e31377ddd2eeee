"""The LightningModule that trains every network."""

from collections import defaultdict

import pytorch_lightning as pl
import torch

from lexigraph.losses import Loss
from lexigraph.models.base import Network
from lexigraph.ops.head import by_autograd, head_loss
from lexigraph.optimizers import Optimizer
from lexigraph.runtime import Supervision
from lexigraph.training.datamodule import Batch


class NetworkModule(pl.LightningModule):
    def __init__(self, network: Network, loss: Loss, optimizer: Optimizer, supervision: Supervision) -> None:
        super().__init__()
        self.network, self.recipe, self.rows = network, optimizer, len(supervision.train)
        self.block_loss = loss.on(supervision.task)
        self.measures = {"val/loss": self.block_loss}
        if optimizer.monitor == "error":
            self.measures["val/error"] = by_autograd(supervision.task.mistakes)
        # Kept here, on the device, because `self.log` costs as much as a small graph's whole epoch.
        self._batches: dict[str, dict[int, tuple[torch.Tensor, int]]] = defaultdict(dict)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.recipe.create(self.network)

    def on_train_batch_start(self, batch: Batch, index: int) -> None:
        if self.recipe.searches:
            self._step_seed = int(torch.randint(2**62, ()))

    def training_step(self, batch: Batch, index: int) -> torch.Tensor:
        if self.recipe.searches:
            torch.manual_seed(self._step_seed)  # one dropout mask for every evaluation in the step
        inputs, targets = batch
        loss = head_loss(self.network(inputs), self.network.head, targets, self.block_loss)
        loss = loss + self.recipe.penalty(self.network, self.rows)
        self._batches["train/loss"][index] = loss.detach(), len(targets)
        return loss

    def validation_step(self, batch: Batch, index: int) -> None:
        inputs, targets = batch
        hidden = self.network(inputs)
        for name, measure in self.measures.items():
            self._batches[name][index] = head_loss(hidden, self.network.head, targets, measure), len(targets)

    def epoch_means(self) -> dict[str, float]:
        """The epoch's losses, fetched from the device in one go."""
        values = [value for batches in self._batches.values() for value, _ in batches.values()]
        fetched = iter(torch.stack(values).tolist())
        means = {}
        for name, batches in self._batches.items():
            sizes = [size for _, size in batches.values()]
            means[name] = sum(size * next(fetched) for size in sizes) / sum(sizes)
        self._batches.clear()
        return means
