"""Batches of rows, made by the network that will read them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pytorch_lightning as pl
import torch

from lexigraph.core.runtime import Supervision
from lexigraph.models.base import Network
from lexigraph.ops.blocks import in_blocks
from lexigraph.stages import Inputs

BATCHES_PER_POOL = 20  # rows are sorted by length within a pool, so batches still vary between epochs


class Batch(NamedTuple):
    """This process's share of some rows."""

    inputs: Any  # what the network takes
    targets: torch.Tensor
    rows: int  # in all the shares
    weight: float  # makes the mean of the processes' losses the mean over all the rows


@dataclass
class _Loader:
    """Not a list, which Lightning would take for a list of loaders."""

    length: int
    batches: Callable[[], Iterator[Batch]]

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Batch]:
        return self.batches()


class RowsDataModule(pl.LightningDataModule):
    def __init__(
        self, network: Network, inputs: Inputs, supervision: Supervision, batch_size: int | None
    ) -> None:
        super().__init__()
        self.network, self.supervision, self.batch_size = network, supervision, batch_size
        self.batcher = network.batcher(inputs)
        self.lengths = network.lengths(inputs)

    def train_dataloader(self) -> _Loader:
        rows, size = self.supervision.train, self.batch_size
        if size is None:
            return self._fixed([rows])
        return _Loader(-(-len(rows) // size), lambda: self._shuffled(rows, size))

    def val_dataloader(self) -> _Loader:
        rows = self._by_length(self.supervision.val)
        size = self.batch_size and (self.network.scoring_batch or self.batch_size)
        return self._fixed(in_blocks(rows, size or max(len(rows), 1)))

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, dataloader_idx: int) -> Batch:
        return batch  # made there

    def _fixed(self, parts: list[np.ndarray]) -> _Loader:
        batches = [self._batch(rows) for rows in parts]
        return _Loader(len(batches), batches.__iter__)

    def _shuffled(self, rows: np.ndarray, size: int) -> Iterator[Batch]:
        random = np.random.default_rng(int(torch.randint(2**62, ())))  # torch is seeded for each epoch
        pools = in_blocks(random.permutation(rows), size * BATCHES_PER_POOL)
        parts = [part for pool in pools for part in in_blocks(self._by_length(pool), size)]
        for place in random.permutation(len(parts)):
            yield self._batch(parts[place])

    def _batch(self, rows: np.ndarray) -> Batch:
        assert self.trainer is not None
        rank, processes = self.trainer.global_rank, self.trainer.world_size
        share = rows[rank::processes]
        weight = len(share) * processes / len(rows)
        share = np.ascontiguousarray(share) if len(share) else rows[:1]  # every process must take the step
        targets = torch.from_numpy(self.supervision.targets[share]).to(self.network.device)
        return Batch(self.batcher(share), targets, len(rows), weight)

    def _by_length(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.lengths is None else rows[np.argsort(self.lengths[rows], kind="stable")]
