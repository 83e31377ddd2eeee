"""Constant matrices that multiply trainable ones from the left: `Sparse(graph, device) @ hidden`."""

import warnings
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array

from lexigraph.ops.precision import working_dtype

BANDS, LONG_ROW, MANY_ENTRIES = 16, 60, 10**6


class Constant(Protocol):
    def __matmul__(self, other: torch.Tensor) -> torch.Tensor: ...


def constant(matrix: Any, device: torch.device) -> Constant:
    """Features of any layout, ready to multiply on `device`."""
    if isinstance(matrix, np.ndarray):
        return Dense(torch.from_numpy(matrix).to(device))
    if isinstance(matrix, csr_array):
        return Sparse(matrix, device)
    return matrix.to(device)


class Dense:
    """Autocast would convert the tensor at every product; this converts it once."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self._copies = {tensor.dtype: tensor}
        self._tensor = tensor

    def __matmul__(self, other: torch.Tensor) -> torch.Tensor:
        dtype = working_dtype(other)
        if dtype not in self._copies:
            self._copies[dtype] = self._tensor.to(dtype)
        return self._copies[dtype] @ other


class Sparse:
    """A CSR matrix whose transpose, needed for gradients, is built once."""

    def __init__(self, matrix: csr_array, device: torch.device, symmetric: bool = False) -> None:
        self._matrix, self._device, self._symmetric = matrix, device, symmetric
        self._starts = torch.from_numpy(matrix.indptr).to(device)
        self._columns = torch.from_numpy(matrix.indices).to(device)
        self._weights: dict[torch.dtype, torch.Tensor] = {}

    @property
    def T(self) -> "Sparse":  # noqa: N802
        return self if self._symmetric else self._transpose

    @cached_property
    def _transpose(self) -> "Sparse":
        return Sparse(csr_array(self._matrix.T), self._device)

    @cached_property
    def _bands(self) -> list[tuple[slice, torch.Tensor]]:
        """Threads get equal numbers of rows, so long rows, which are uneven, go in bands of equal work."""
        starts, entries = self._matrix.indptr, self._matrix.nnz
        uneven = entries > max(LONG_ROW * len(starts), MANY_ENTRIES)
        cuts = np.searchsorted(starts, np.linspace(0, entries, BANDS + 1)[1:-1]).tolist() if uneven else []
        return [
            (slice(starts[first], starts[last]), self._starts[first : last + 1] - int(starts[first]))
            for first, last in pairwise([0, *cuts, len(starts) - 1])
        ]

    def __matmul__(self, other: torch.Tensor) -> torch.Tensor:
        return _SparseProduct.apply(self, other.to(working_dtype(other)))

    def multiply(self, other: torch.Tensor) -> torch.Tensor:
        """The product, without autograd."""
        if other.dtype not in self._weights:
            self._weights[other.dtype] = torch.from_numpy(self._matrix.data).to(self._device, other.dtype)
        weights, other = self._weights[other.dtype], other.detach().contiguous()
        if self._device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
            # On a CPU this is the same product as torch.sparse's, about five times faster. On a GPU it is
            # three times slower, but cuSPARSE adds up in another order each time, whatever torch's flag says.
            bag = partial(F.embedding_bag, weight=other, mode="sum", include_last_offset=True)
            bands = [
                bag(self._columns[entries], offsets=starts, per_sample_weights=weights[entries])
                for entries, starts in self._bands
            ]
            return torch.cat(bands) if len(bands) > 1 else bands[0]
        with warnings.catch_warnings(action="ignore"):  # "CSR support is in beta"
            matrix = torch.sparse_csr_tensor(self._starts, self._columns, weights, self._matrix.shape)
        return matrix @ other


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Sparse, other: torch.Tensor) -> torch.Tensor:
        ctx.matrix = matrix
        return matrix.multiply(other)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor]:
        return None, ctx.matrix.T.multiply(gradient)
