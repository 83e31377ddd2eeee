"""Optimisers, each with the batches and stopping rule that go with it."""

from typing import ClassVar, Literal

import torch
from torch import nn

from lexigraph.core.console import log
from lexigraph.parts import Count, NonNegative, Part, Positive, Share

HISTORY_BYTES = 2**30


class Optimizer(Part):
    lr: Positive
    weight_decay: NonNegative
    batch_size: Count | None  # None: every training row at once
    max_epochs: Count
    patience: Count | None  # None: no early stop, and the last weights are kept
    monitor: Literal["loss", "error"]
    warmup: Share | None = None  # the share of steps over which the rate rises, before it falls to 0

    # Evaluates the objective many times in a step, so needs float32 and the same dropout each time.
    searches: ClassVar[bool] = False
    copies: ClassVar[int] = 4  # of the weights that training adds: gradients, moments, the best so far

    def create(self, network: nn.Module) -> torch.optim.Optimizer:
        raise NotImplementedError

    def rate(self, step: int, steps: int) -> float:
        """The share of `lr` at this step, where there is a warm-up."""
        rising = max((self.warmup or 0) * steps, 1)
        return min((step + 1) / rising, (steps - step) / max(steps - rising, 1))

    def penalized(self, loss: torch.Tensor, network: nn.Module, rows: int) -> torch.Tensor:
        """The objective, with whatever `create`'s optimiser does not apply itself."""
        return loss

    def converged(self, previous_loss: float, loss: float) -> bool:
        return False


class Adam(Optimizer, kind="optimizer/adam"):
    def create(self, network: nn.Module) -> torch.optim.Optimizer:
        return torch.optim.Adam(network.parameters(), self.lr, weight_decay=self.weight_decay, fused=True)


class Lbfgs(Optimizer, kind="optimizer/lbfgs"):
    """Minimises the mean loss + ½ (weight_decay + 1 / (c · rows)) ‖weights‖². Biases go free."""

    c: Positive | None
    iterations: Count
    history: Count
    tolerance: NonNegative

    searches: ClassVar[bool] = True
    copies: ClassVar[int] = 12

    def create(self, network: nn.Module) -> torch.optim.Optimizer:
        step_bytes = 2 * sum(parameter.nbytes for parameter in network.parameters())
        history = min(self.history, max(HISTORY_BYTES // step_bytes, 3))
        if history < self.history:
            log.info("Cap: L-BFGS remembers %d steps instead of %d, to save memory.", history, self.history)
        optimizer = torch.optim.LBFGS(
            network.parameters(),
            self.lr,
            self.iterations,
            history_size=history,
            line_search_fn="strong_wolfe",
        )
        if self.batch_size:  # curvature measured across two different batches sends it to infinity
            optimizer.register_step_pre_hook(lambda *_: optimizer.state.clear())
        return optimizer

    def strength(self, rows: int) -> float:
        return self.weight_decay + (1 / (self.c * rows) if self.c else 0)

    def penalized(self, loss: torch.Tensor, network: nn.Module, rows: int) -> torch.Tensor:
        return loss + self.strength(rows) / 2 * sum(
            weight.square().sum() for weight in network.parameters() if weight.ndim > 1
        )

    def converged(self, previous_loss: float, loss: float) -> bool:
        return abs(previous_loss - loss) <= self.tolerance * loss


class Dual(Lbfgs, kind="optimizer/dual"):
    """The same objective, by `training.dual` where that can solve it."""

    fewest_classes: Count
    residual: NonNegative
    passes: Count
