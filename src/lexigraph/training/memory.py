"""Refuses, before the first epoch, a training that cannot fit in memory."""

import torch

from lexigraph.errors import UserError
from lexigraph.models.base import Network
from lexigraph.ops.devices import free_bytes
from lexigraph.optimizers import Optimizer


def check_memory(network: Network, optimizer: Optimizer, rows: int, device: torch.device) -> None:
    """A low estimate, so that it refuses only what cannot fit."""
    weights = sum(parameter.nbytes for parameter in network.parameters()) * optimizer.copies
    activations = 4 * network.activations(network.sizes, min(optimizer.batch_size or rows, rows))
    if (needed := weights + activations) > (free := free_bytes(device)):
        mend = "Set a smaller optimizer.batch_size or model.hidden"
        if weights > activations:
            mend = "Set a smaller model.hidden, features.max_words or graph.max_words"
        raise UserError(
            f"Training needs at least {needed / 2**30:.1f} GiB more, and {free / 2**30:.1f} GiB is free "
            f"on the {device.type}. {mend}."
        )
