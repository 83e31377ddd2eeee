"""Refuses, before the first epoch, a training that cannot fit in memory."""

import torch

from lexigraph.core.errors import TooLargeError
from lexigraph.models.base import Network
from lexigraph.ops.devices import free_bytes
from lexigraph.training.optimizers import Optimizer


def training_bytes(network: Network, optimizer: Optimizer, rows: int, device: torch.device) -> int:
    """What `optimizer`'s steps add on `device`. A low estimate, so that only what cannot fit is refused."""
    copies = optimizer.copies + (network.device != device)
    weights = sum(parameter.nbytes for parameter in network.parameters()) * copies
    return weights + 4 * network.activations(network.sizes, min(optimizer.batch_size or rows, rows))


def check_memory(needed: int, device: torch.device, network: Network, optimizer: Optimizer) -> None:
    if needed > (free := free_bytes(device)):
        raise TooLargeError(
            f"Training needs at least {needed / 2**30:.1f} GiB more, and {free / 2**30:.1f} GiB is free "
            f"on the {'CPU' if device.type == 'cpu' else 'GPU'}.",
            {"model": network.settings(), "optimizer": optimizer.settings()},
        )
