"""Batches of rows, made by the network that will read them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch

from lexigraph.models.base import Network
from lexigraph.runtime import Supervision
from lexigraph.stages import Inputs

Batch = tuple[Any, torch.Tensor]  # what the network takes, and the targets

BATCHES_PER_POOL = 20  # rows are sorted by length within a pool, so batches still vary between epochs


class RowsDataModule(pl.LightningDataModule):
    def __init__(
        self, network: Network, inputs: Inputs, supervision: Supervision, batch_size: int | None, seed: int
    ) -> None:
        super().__init__()
        self.network, self.supervision, self.batch_size = network, supervision, batch_size
        self.batcher = network.batcher(inputs)
        self.lengths = getattr(inputs.features, "lengths", None)  # only sequences have them
        self.random = np.random.default_rng(seed)

    def train_dataloader(self) -> Any:
        rows = self.supervision.train
        if self.batch_size is None:
            return _Fixed([self.batch(rows)])
        return _Shuffled(self, rows, self.batch_size)

    def val_dataloader(self) -> Any:
        rows = self.by_length(self.supervision.val)
        size = self.batch_size and self.network.scoring_batch
        return _Fixed([self.batch(part) for part in _cut(rows, size or max(len(rows), 1))])

    def batch(self, rows: np.ndarray) -> Batch:
        return self.batcher(rows), torch.from_numpy(self.supervision.targets[rows]).to(self.network.device)

    def by_length(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.lengths is None else rows[np.argsort(self.lengths[rows], kind="stable")]

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, dataloader_idx: int) -> Batch:
        return batch  # made there


def _cut(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


class _Fixed:
    """Not a list, which Lightning would take for a list of loaders."""

    def __init__(self, batches: list[Batch]) -> None:
        self.batches = batches

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Batch]:
        return iter(self.batches)


class _Shuffled:
    def __init__(self, data: RowsDataModule, rows: np.ndarray, size: int) -> None:
        self.data, self.rows, self.size = data, rows, size

    def __len__(self) -> int:
        return -(-len(self.rows) // self.size)

    def __iter__(self) -> Iterator[Batch]:
        pools = _cut(self.data.random.permutation(self.rows), self.size * BATCHES_PER_POOL)
        batches = [rows for pool in pools for rows in _cut(self.data.by_length(pool), self.size)]
        return (self.data.batch(batches[place]) for place in self.data.random.permutation(len(batches)))
