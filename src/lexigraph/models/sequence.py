"""What the networks that read sequences share: batches of texts of about one length."""

import dataclasses
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from lexigraph.features.sequences import Sequences
from lexigraph.models.base import Batcher, Network, Sizes
from lexigraph.ops.blocks import in_blocks
from lexigraph.stages import Inputs

ROWS_PER_POOL = 16_384  # scored shortest first, then put back in order


class SequenceNetwork(Network):
    """`forward` takes rows × positions of symbols, padded at the end."""

    scoring_batch: ClassVar[int] = 256
    width_step: ClassVar[int] = 4  # kernels are planned anew for each shape, so batches come in few widths

    def measure(self, inputs: Inputs[Sequences, None], classes: int) -> Sizes:
        sequences, sizes = inputs.features, super().measure(inputs, classes)
        return dataclasses.replace(sizes, length=sequences.length, dimensions=sequences.dimensions)

    def lengths(self, inputs: Inputs[Sequences, None]) -> np.ndarray:
        return inputs.features.lengths

    def batcher(self, inputs: Inputs[Sequences, None]) -> Batcher:
        lengths = inputs.features.lengths

        def batch(rows: np.ndarray) -> Tensor:
            width = -(-lengths[rows].max(initial=1) // self.width_step) * self.width_step
            return torch.from_numpy(inputs.features.take(rows, width)).to(self.device)

        return batch

    def hidden_rows(self, inputs: Inputs[Sequences, None], rows: np.ndarray) -> Iterator[Tensor]:
        lengths = inputs.features.lengths
        for pool in in_blocks(rows, ROWS_PER_POOL):
            order = np.argsort(lengths[pool], kind="stable")
            yield torch.cat(list(super().hidden_rows(inputs, pool[order])))[np.argsort(order)]
