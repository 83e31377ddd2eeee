"""A linear model on sparse features, solved in the dual (Shalev-Shwartz 2016, SDCA without Duality).

The minimum of Σ loss(x W + b) + ‖W‖² / 2C has W = C Xᵀ A, where a row of A is minus its loss's gradient.
A step moves one batch's rows of A towards that, and so touches only the weights of the batch's words.
With many classes, L-BFGS needs ten times as many passes, and reads every weight dozens of times in each.
The steps are too small for a GPU.
"""

import time

import numpy as np
import torch
from scipy.sparse import csr_array, hstack
from torch import Tensor

from lexigraph.core.console import log, progress
from lexigraph.core.runtime import Runtime, Supervision
from lexigraph.models.base import Network
from lexigraph.ops.blocks import in_blocks
from lexigraph.ops.dual import DualBatch, dealt, shared_step
from lexigraph.ops.head import BlockLoss
from lexigraph.stages import Inputs
from lexigraph.training.accuracy import CountingLoss
from lexigraph.training.arguments import loop_settings
from lexigraph.training.losses import Loss
from lexigraph.training.memory import check_memory
from lexigraph.training.optimizers import Dual, Optimizer

# The bias is the weight of a feature of this size in every row. A larger one would tie the rows together.
BIAS_FEATURE = 0.3
PAIRS_PER_BLOCK = 2**22  # of classes and rows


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
    c, (weights, bias) = 1 / (optimizer.strength(rows) * rows), network.linear()
    counts = torch.from_numpy(supervision.labels[supervision.train].sum(0))
    bias.copy_(loss.best_constant(supervision.task, (counts + 0.1) / (rows + 0.2)))
    solve = _by_coordinates if loss.has_margins else _by_batches
    if not solve(network, loss, optimizer, c, inputs.features, supervision, runtime.seed):
        log.info("The dual is unsolved after %d passes, so L-BFGS starts afresh.", optimizer.passes)
        weights.zero_()
        bias.zero_()
        return False

    def mean_loss(chosen: np.ndarray, block_loss: BlockLoss) -> float:
        total = 0.0
        for block in in_blocks(chosen):
            logits = DualBatch(inputs.features[block]).scores(weights).add_(bias)
            total += block_loss(logits, torch.from_numpy(supervision.targets[block]), False)[0].item()
        return total / len(chosen)

    counting = CountingLoss(loss.on(supervision.task), supervision.task)
    penalty = _squares(weights).item() / (2 * c * rows)
    means = {"train/loss": mean_loss(supervision.train, counting.loss) + penalty}
    if len(val):
        means |= {"val/loss": mean_loss(val, counting), "val/accuracy": counting.accuracy().item()}
    runtime.on_epoch({"epoch": 1, "seconds": time.perf_counter() - started, **means})
    return True


def _by_coordinates(
    network: Network,
    loss: Loss,
    optimizer: Dual,
    c: float,
    features: csr_array,
    supervision: Supervision,
    seed: int,
) -> bool:
    """With the solver of model=auto's SVMs. Here every other row is a class's negative."""
    from lexigraph.ops.svm import Solver  # imports Numba

    (weights, bias), train = network.linear(), supervision.train
    constant = csr_array(np.full((len(train), 1), BIAS_FEATURE, np.float32))
    features, by_class = (
        hstack([features[train], constant], format="csr"),
        csr_array(supervision.labels[train].T),
    )
    solver = Solver(1 / (2 * c), optimizer.passes, optimizer.residual, 0, seed)
    blocks = in_blocks(np.arange(len(bias)), max(PAIRS_PER_BLOCK // len(train), 1))
    for classes in progress(blocks, "Training", unit=" blocks"):
        span, starts = slice(classes[0], classes[-1] + 1), np.arange(len(classes) + 1) * len(train)
        signs, rows = 2 * by_class[span].toarray().ravel() - 1, np.tile(np.arange(len(train)), len(classes))
        examples = csr_array((signs, rows, starts), (len(classes), len(train)))
        found, solved = solver.fit(features, examples, 1 + bias[span, None].numpy() * (1, -1))
        if not solved:
            return False
        dense = torch.from_numpy(found.toarray())
        weights[:, span], bias[span] = dense[:, :-1].T, bias[span] + BIAS_FEATURE * dense[:, -1]
    return True


def _by_batches(
    network: Network,
    loss: Loss,
    optimizer: Dual,
    c: float,
    features: csr_array,
    supervision: Supervision,
    seed: int,
) -> bool:
    """It is solved when A is within `residual` of minus the gradients, as a share of its size."""
    (weights, bias), random = network.linear(), np.random.default_rng(seed)
    check_memory(4 * len(supervision.train) * len(bias), network.device, network, optimizer)  # A, on the CPU
    block_loss, batches = loss.on(supervision.task), []
    for rows in dealt(supervision.train, random):
        batch, targets = DualBatch(features[rows]), torch.from_numpy(supervision.targets[rows])
        curvature = (batch.gram() + BIAS_FEATURE**2).abs() * (c * loss.curvature)
        curvature.diagonal().add_(1)
        batches.append((batch, curvature, targets, bias.new_zeros(len(rows), len(bias))))
    for _ in progress(range(optimizer.passes), "Training", unit=" passes"):
        sums = bias.new_zeros(2)
        for number in random.permutation(len(batches)).tolist():
            batch, curvature, targets, duals = batches[number]
            excess = duals + block_loss(batch.scores(weights).add_(bias), targets, True)[1]
            moves = shared_step(excess, excess.abs(), curvature)
            duals -= moves
            batch.add_to(weights, moves.mul_(-c))
            bias.add_(moves.sum(0), alpha=BIAS_FEATURE**2)
            sums += torch.stack([_squares(excess), _squares(duals)])
        if (sums[0] / sums[1]).sqrt() <= optimizer.residual:
            return True
    return False


def _squares(tensor: Tensor) -> Tensor:
    return tensor.view(-1) @ tensor.view(-1)
