"""What held-out rows say about a blender and its sources."""

from dataclasses import dataclass

import torch
from torch import Tensor

from lexigraph.auto.blender import Blender, Pairs
from lexigraph.task import Task


@dataclass(frozen=True)
class Trial:
    """A blender and its out-of-fold rows, fold after fold."""

    blender: Blender
    pairs: Pairs
    targets: Tensor
    folds: Tensor
    task: Task

    def losses(self, pairs: Pairs | None = None) -> Tensor:
        """Each row's log loss, under the member that did not train on it."""
        losses = torch.empty(len(self.folds))
        for fold in self.folds.unique().tolist():
            rows = self.folds == fold
            logits = self.blender.logits((pairs or self.pairs)[rows], len(self.task.classes), fold)
            losses[rows] = -self.task.log_likelihoods(logits, self.targets[rows]).view(len(logits), -1).sum(1)
        return losses

    def trust(self) -> list[float]:
        """How much the loss rises when each source is silenced, as shares of all the rises."""
        silenced = (self.blender.without(source, self.pairs) for source in range(len(self.blender.priors)))
        rises = (torch.stack([self.losses(pairs).mean() for pairs in silenced]) - self.losses().mean()).relu()
        return (rises / rises.sum().clamp_min(1e-12)).tolist()


def clearly_lower(losses: Tensor, others: Tensor) -> bool:
    """Whether the mean gain on the same rows is more than twice its standard error."""
    gains = others - losses
    return len(gains) > 1 and bool(gains.mean() > 2 * gains.std() / len(gains) ** 0.5)
