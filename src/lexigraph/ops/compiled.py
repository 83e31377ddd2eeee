"""Loops compiled by Numba, and the threads that run them. No result depends on the number of threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.extending import intrinsic
from scipy.sparse import csr_array

from lexigraph.ops.blocks import even_spans

Item = TypeVar("Item")
Result = TypeVar("Result")

WORK_PER_TASK = 1_500_000  # multiplications, roughly: some milliseconds


def compiled(function: Callable[..., Any], **more: Any) -> Any:
    """Compiled at its first call, and kept on disk for later processes."""
    options = {"nogil": True, "error_model": "numpy", **more}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return numba.njit(function, **options)


def vectorised(function: Callable[..., Any]) -> Any:
    """For loops over dense rows. Sparse ones would get gathers, which are half as fast as plain loads."""
    return compiled(function, fastmath={"reassoc", "contract"})


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """In a compiled loop, asks the processor to start loading `array[index]`. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start, flag = context.make_array(array)(context, builder, arguments[0]).data, ir.IntType(32)
        address = builder.bitcast(builder.gep(start, [arguments[1]]), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # to read, keep close, and as data

    return numba.void(array, index), generate


prefetch: Any = intrinsic(_prefetch)


def threaded(function: Callable[[Item], Result], items: Iterable[Item], most: int = 256) -> list[Result]:
    """`map` on as many threads as torch uses, which OMP_NUM_THREADS sets."""
    items = list(items)
    if (threads := min(torch.get_num_threads(), len(items), most)) < 2:
        return list(map(function, items))
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C waits only for the tasks that have begun


def over_rows(loop: Callable[..., Any], work: np.ndarray, *arguments: Any) -> list[Any]:
    """`loop(first, last, *arguments)` for runs of rows, given each row's work."""
    return threaded(lambda rows: loop(rows.start, rows.stop, *arguments), even_spans(work, WORK_PER_TASK))


def unpacked(matrix: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Row starts, columns and values. Unsigned indices spare Numba a test for negative ones."""
    starts, columns = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.int32, copy=False)
    return starts, columns.view(np.uint32), matrix.data.astype(np.float32, copy=False)


def packed(pieces: list[tuple[np.ndarray, np.ndarray, np.ndarray]], width: int) -> csr_array:
    """The matrix whose runs of rows are these (row lengths, columns, values)."""
    lengths, columns, values = map(np.concatenate, zip(*pieces, strict=True))
    starts = np.zeros(len(lengths) + 1, np.int32 if len(values) < 2**31 else np.int64)
    np.cumsum(lengths, out=starts[1:])
    return csr_array((values, columns.view(np.int32), starts), shape=(len(lengths), width))
