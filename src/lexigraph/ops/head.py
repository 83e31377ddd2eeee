"""The last linear layer and the loss as one operation, a block of rows at a time.

All the logits of 280,000 rows and 1,100 classes take 1.2 GB; one block stays in the processor's cache.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lexigraph.ops.precision import working_dtype

# (logits, targets, needs_grad) -> (summed loss, its gradient with respect to the logits)
BlockLoss = Callable[[Tensor, Tensor, bool], tuple[Tensor, Tensor | None]]

CPU_BLOCK, GPU_BLOCK = 2**20, 2**28  # logits


def _blocks(hidden: Tensor, weight: Tensor | None, logits: int) -> Iterator[slice]:
    rows = max(logits // (hidden.shape[1] if weight is None else len(weight)), 1)
    return (slice(start, start + rows) for start in range(0, len(hidden), rows))


def logit_blocks(hidden: Tensor, head: nn.Linear | None) -> Iterator[Tensor]:
    for rows in _blocks(hidden, None if head is None else head.weight, CPU_BLOCK):
        yield (hidden[rows] if head is None else head(hidden[rows])).detach()


def head_loss(hidden: Tensor, head: nn.Linear | None, targets: Tensor, loss: BlockLoss) -> Tensor:
    """The mean of `loss` over the rows of `head(hidden)`. Without a head, `hidden` holds the logits."""
    weight, bias = (None, None) if head is None else (head.weight, head.bias)
    dtype = working_dtype(hidden)
    with torch.autocast(hidden.device.type, enabled=False):
        return _HeadLoss.apply(hidden.to(dtype), weight, bias, targets, loss, torch.is_grad_enabled())


def softmax_cross_entropy(logits: Tensor, targets: Tensor, needs_grad: bool) -> tuple[Tensor, Tensor | None]:
    """The gradient, softmax minus one-hot, is written over the probabilities."""
    probabilities, places = logits.softmax(1), (torch.arange(len(logits), device=logits.device), targets)
    true_class = probabilities[places]
    value = -true_class.float().clamp_min(1e-37).log().sum()
    # `scatter_` would copy a whole bfloat16 block to float32 and back.
    return value, probabilities.index_put_(places, true_class - 1) if needs_grad else None


def by_autograd(summed_loss: Callable[[Tensor, Tensor], Tensor]) -> BlockLoss:
    def block_loss(logits: Tensor, targets: Tensor, needs_grad: bool) -> tuple[Tensor, Tensor | None]:
        logits = logits.detach().requires_grad_(needs_grad)
        with torch.set_grad_enabled(needs_grad):
            value = summed_loss(logits.float(), targets)
        return value.detach(), torch.autograd.grad(value, logits)[0] if needs_grad else None

    return block_loss


class _HeadLoss(torch.autograd.Function):
    """The gradients are computed in the forward pass, while each block's logits exist."""

    @staticmethod
    def forward(
        ctx: Any,
        hidden: Tensor,
        weight: Tensor | None,
        bias: Tensor | None,
        targets: Tensor,
        loss: BlockLoss,
        needs_grad: bool,
    ) -> Tensor:
        d_hidden, d_weight, d_bias = ctx.gradients = [
            torch.empty_like(hidden) if needs_grad else None,
            torch.zeros_like(weight) if needs_grad and weight is not None else None,
            torch.zeros_like(bias) if needs_grad and bias is not None else None,
        ]
        ctx.rows = len(hidden)
        weight, bias = (None if part is None else part.to(hidden.dtype) for part in (weight, bias))
        values = []
        for rows in _blocks(hidden, weight, GPU_BLOCK if hidden.is_cuda else CPU_BLOCK):
            block = hidden[rows]
            value, d_logits = loss(
                block if weight is None else F.linear(block, weight, bias), targets[rows], needs_grad
            )
            values.append(value)
            if d_logits is None or d_hidden is None:
                continue
            if weight is None or d_weight is None:
                d_hidden[rows] = d_logits
                continue
            torch.mm(d_logits, weight, out=d_hidden[rows])
            d_weight += (block.T @ d_logits).T
            if d_bias is not None:
                d_bias += d_logits.sum(0)
        return torch.stack(values).sum() / len(hidden)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        gradients, ctx.gradients = ctx.gradients, None
        scale = gradient / ctx.rows
        return *(None if part is None else part.mul_(scale) for part in gradients), None, None, None
