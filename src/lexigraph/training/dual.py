"""A linear model on sparse features, solved in the dual (Shalev-Shwartz 2016, SDCA without Duality).

The minimum of Σ loss(x W + b) + ‖W‖² / 2C has W = C Xᵀ A, where a row of A is minus its loss's gradient.
A step moves one batch's rows of A towards that, and so touches only the weights of the batch's words.
With many classes, L-BFGS needs ten times as many passes, and reads every weight dozens of times in each.
The steps are too small for a GPU.
"""

import time

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from lexigraph.core.console import log, progress
from lexigraph.core.runtime import Runtime, Supervision
from lexigraph.models.base import Network
from lexigraph.ops.dual import DualBatch, dealt, shared_step
from lexigraph.ops.head import head_loss
from lexigraph.stages import Inputs
from lexigraph.training.arguments import loop_settings
from lexigraph.training.losses import Loss
from lexigraph.training.memory import check_memory
from lexigraph.training.optimizers import Dual, Optimizer

# The bias is the weight of a feature of this size in every row. A larger one would tie the rows together.
BIAS_FEATURE = 0.3


@torch.no_grad()
def solve_in_dual(
    network: Network,
    loss: Loss,
    optimizer: Optimizer,
    inputs: Inputs,
    supervision: Supervision,
    runtime: Runtime,
) -> bool:
    """Whether it could. If so, the network has the weights, and that is reported as one epoch."""
    rows, val, started = len(supervision.train), supervision.val, time.perf_counter()
    if not (
        isinstance(optimizer, Dual)
        and optimizer.strength(rows) > 0
        and optimizer.batch_size is None
        and optimizer.patience is None
        and network.sizes.classes >= optimizer.fewest_classes
        and network.linear()
        and loss.curvature > 0
        and isinstance(inputs.features, csr_array)
    ):
        return False
    met = ("trainer.deterministic", "trainer.benchmark")  # it is seeded, and runs on the CPU
    if keys := [key for key in loop_settings(runtime.trainer, runtime.scheduler) if key not in met]:
        log.info("L-BFGS trains in place of the dual solver, which cannot obey %s.", ", ".join(keys))
        return False
    check_memory(4 * rows * network.sizes.classes, network.device, network, optimizer)  # A, on the CPU
    c = 1 / (optimizer.strength(rows) * rows)
    solver = _Solver(network, loss, c, inputs.features, supervision, np.random.default_rng(runtime.seed))
    for _ in progress(range(optimizer.passes), "Training", unit=" passes"):
        objective, residual = solver.take_pass()
        if residual <= optimizer.residual:
            means = {"train/loss": objective / rows} | (
                {"val/loss": solver.mean_loss(val)} if len(val) else {}
            )
            runtime.on_epoch({"epoch": 1, "seconds": time.perf_counter() - started, **means})
            return True
    log.info("The dual is unsolved after %d passes, so L-BFGS starts afresh.", optimizer.passes)
    for part in network.linear():
        part.zero_()
    return False


class _Solver:
    def __init__(
        self,
        network: Network,
        loss: Loss,
        c: float,
        features: csr_array,
        supervision: Supervision,
        random: np.random.Generator,
    ) -> None:
        task, train = supervision.task, supervision.train
        self.weights, self.bias = network.linear()
        self.loss, self.c, self.features, self.random = loss.on(task), c, features, random
        self.targets = torch.from_numpy(supervision.targets)
        self.batches, counts = [], torch.zeros_like(self.bias)
        for rows in dealt(train, random):
            batch, targets = DualBatch(features[rows]), self.targets[rows]
            curvature = (batch.gram() + BIAS_FEATURE**2).abs() * (c * loss.curvature)
            curvature.diagonal().add_(1)
            self.batches.append((batch, curvature, targets, counts.new_zeros(len(rows), len(counts))))
            counts += task.indicators(targets).sum(0)
        self.bias.copy_(loss.best_constant(task, (counts + 0.1) / (len(train) + 0.2)))

    def take_pass(self) -> tuple[float, float]:
        """The objective on the way, and how far A was from minus the gradients, as a share of its size."""
        sums = self.bias.new_zeros(3)
        for number in self.random.permutation(len(self.batches)).tolist():
            batch, curvature, targets, duals = self.batches[number]
            value, gradient = self.loss(self._logits(batch), targets, True)
            excess = duals + gradient
            moves = shared_step(excess, excess.abs(), curvature)
            duals -= moves
            batch.add_to(self.weights, moves.mul_(-self.c))
            self.bias.add_(moves.sum(0), alpha=BIAS_FEATURE**2)
            sums += torch.stack([value, _squares(excess), _squares(duals)])
        objective = sums[0] + _squares(self.weights) / (2 * self.c)
        return objective.item(), (sums[1] / sums[2]).sqrt().item()

    def mean_loss(self, rows: np.ndarray) -> float:
        logits = self._logits(DualBatch(self.features[rows]))
        return head_loss(logits, None, self.targets[rows], self.loss).item()

    def _logits(self, batch: DualBatch) -> Tensor:
        return batch.scores(self.weights).add_(self.bias)


def _squares(tensor: Tensor) -> Tensor:
    return tensor.view(-1) @ tensor.view(-1)
