"""An epoch's validation accuracy, counted on the logits that its loss is given anyway."""

import torch
from torch import Tensor

from lexigraph.core.task import Task
from lexigraph.ops.head import BlockLoss


class CountingLoss:
    """A loss that also counts the rows that are right, on their device."""

    def __init__(self, loss: BlockLoss, task: Task) -> None:
        self.loss, self.task = loss, task
        self._counts: list[Tensor] = []
        self._rows = 0

    def __call__(self, logits: Tensor, targets: Tensor, needs_grad: bool) -> tuple[Tensor, Tensor | None]:
        self._counts.append(_right_rows(self.task, logits.detach(), targets))
        self._rows += len(logits)
        return self.loss(logits, targets, needs_grad)

    def accuracy(self) -> Tensor:
        return torch.stack(self._counts).sum() / self._rows


def _right_rows(task: Task, logits: Tensor, targets: Tensor) -> Tensor:
    """With several labels a row, the whole set must be right, at a threshold of a half."""
    # On a CPU, NumPy's argmax is ten times faster.
    best = torch.from_numpy(logits.float().numpy().argmax(1)) if logits.is_cpu else logits.argmax(1)
    if task.exclusive:
        return (best == targets).sum()
    return ((logits > 0).scatter_(1, best[:, None], True) == task.indicators(targets)).all(1).sum()
