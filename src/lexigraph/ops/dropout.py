"""ReLU and dropout in one pass."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F


def relu_dropout(hidden: torch.Tensor, rate: float, training: bool) -> torch.Tensor:
    """dropout(relu(hidden)). It may overwrite `hidden`."""
    if training and rate and hidden.is_cpu:
        return _ReluDropout.apply(hidden, rate)
    return F.dropout(hidden.relu_(), rate, training)


class _ReluDropout(torch.autograd.Function):
    """torch draws a CPU mask one double at a time; raw 16-bit draws are ten times faster."""

    @staticmethod
    def forward(ctx: Any, hidden: torch.Tensor, rate: float) -> torch.Tensor:
        bits = np.random.SFC64(int(torch.randint(2**62, ())))  # so torch's seed still decides
        draws = bits.random_raw(hidden.numel() // 4 + 1).view(np.uint16)[: hidden.numel()]
        kept = torch.from_numpy((draws >= int(rate * 2**16)).view(np.uint8)).view(hidden.shape)
        ctx.scale = 1 / (1 - rate)
        hidden.relu_().mul_(kept).mul_(ctx.scale)
        ctx.mark_dirty(hidden)
        ctx.save_for_backward(hidden)
        return hidden

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        # An output is positive exactly where both ReLU and dropout let it through.
        return torch.ops.aten.threshold_backward(gradient, ctx.saved_tensors[0], 0).mul_(ctx.scale), None
