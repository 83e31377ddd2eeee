"""An LSTM under mixed precision."""

import torch
from torch import Tensor, nn


def lstm_states(lstm: nn.Module, inputs: Tensor) -> Tensor:
    """The hidden state at every position."""
    # Autocast may hand cuDNN float16 when asked for bfloat16, and unscaled gradients underflow in it.
    with torch.autocast("cuda", enabled=False):
        return lstm(inputs)[0]
