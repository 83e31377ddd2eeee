"""The ST-GCN paper's noise: N(0, σ²) on every entry of the features."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from lexigraph.core.errors import UserError
from lexigraph.noise.base import Noise
from lexigraph.noise.streams import row_streams
from lexigraph.ops.matrices import Sparse
from lexigraph.ops.precision import working_dtype
from lexigraph.parts import NonNegative, fitted

ENTRIES_PER_BLOCK = 2**23


class Gaussian(Noise, kind="noise/gaussian"):
    sigma: NonNegative | list[NonNegative]
    relative: bool  # σ is in units of the features' standard deviation

    spread: float = fitted()

    level_setting: ClassVar[str] = "sigma"

    def on_features(self, features: Any, ids: list[str]) -> Any:
        if not features.shape[1]:
            raise UserError("noise=gaussian needs features, and a cap has left none. Use features=fasttext.")
        spread = self.facts(features)["spread"]
        row_noise = RowNoise(np.array(ids, object), self.level * (spread if self.relative else 1), self.seed)
        if isinstance(features, np.ndarray):
            return features + row_noise.matrix(features.shape[1])
        return NoisySparse(features, row_noise)

    def facts(self, features: Any) -> dict[str, float]:
        """The root of the mean variance of a column, in the first features seen: the clean, fitted rows."""
        if not self.state():
            exact = features.astype(np.float64)
            self.spread = float(np.sqrt(((exact**2).mean(0) - exact.mean(0) ** 2).clip(0).mean()))
        return {"spread": self.spread}


@dataclass(frozen=True)
class RowNoise:
    """The noise of some rows, regenerated from their ids on demand."""

    ids: np.ndarray
    sigma: float
    seed: int

    def __getitem__(self, rows: np.ndarray | slice) -> "RowNoise":
        return RowNoise(self.ids[rows], self.sigma, self.seed)

    def matrix(self, columns: int) -> np.ndarray:
        noise = np.empty((len(self.ids), columns), np.float32)
        for row, stream in zip(noise, row_streams(self.ids, self.seed), strict=True):
            stream.standard_normal(dtype=np.float32, out=row)
        noise *= self.sigma
        return noise

    def blocks(self, columns: int, like: Tensor) -> Iterator[tuple[slice, Tensor]]:
        size = max(ENTRIES_PER_BLOCK // columns, 1)
        for start in range(0, len(self.ids), size):
            rows = slice(start, start + size)
            yield rows, torch.from_numpy(self[rows].matrix(columns)).to(like)


@dataclass(frozen=True)
class NoisySparse:
    """A sparse matrix plus dense noise. Each product draws the noise anew, a block of rows at a time."""

    clean: csr_array
    row_noise: RowNoise

    @property
    def shape(self) -> tuple[int, int]:
        return self.clean.shape

    def __getitem__(self, rows: np.ndarray) -> "NoisySparse":
        return NoisySparse(self.clean[rows], self.row_noise[rows])

    def to(self, device: torch.device) -> "_OnDevice":
        return _OnDevice(Sparse(self.clean, device), self.row_noise)


@dataclass(frozen=True)
class _OnDevice:
    clean: Sparse
    row_noise: RowNoise

    def __matmul__(self, other: Tensor) -> Tensor:
        return self.clean @ other + _NoiseProduct.apply(self.row_noise, other.to(working_dtype(other)))


class _NoiseProduct(torch.autograd.Function):
    """Autograd would keep every block for the backward pass."""

    @staticmethod
    def forward(ctx: Any, row_noise: RowNoise, other: Tensor) -> Tensor:
        ctx.row_noise, ctx.shape = row_noise, other.shape
        product = other.new_empty(len(row_noise.ids), other.shape[1])
        for rows, noise in row_noise.blocks(len(other), other):
            product[rows] = noise @ other
        return product

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        total = gradient.new_zeros(ctx.shape, dtype=torch.float32)
        for rows, noise in ctx.row_noise.blocks(len(total), gradient):
            total += noise.T @ gradient[rows]
        return None, total
