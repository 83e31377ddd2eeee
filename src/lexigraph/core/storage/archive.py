"""A tree of parts, arrays and plain values as two files: JSON and safetensors. Nothing is pickled."""

import errno
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
import xxhash
from scipy.sparse import csr_array

from lexigraph.core import plugins
from lexigraph.parts import Part, part_class

TREE, ARRAYS = "parts.json", "arrays.safetensors"
PARTIAL = ".partial-"  # starts the name of a folder that is being written


def _pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """`value` as JSON, its arrays moved to `arrays`. Every JSON object is tagged with what it holds."""
    match value:
        case Part():
            settings, state = _pack(value.stored_settings(), arrays), _pack(value.state(), arrays)
            node = {"kind": value.kind, "settings": settings["map"], "state": state["map"]}
            if plugin := plugins.owner(type(value)):
                node["package"] = f"{plugin.name}=={plugin.version}"
            return node
        case np.ndarray():
            name = str(len(arrays))
            arrays[name] = np.ascontiguousarray(value)
            return {"array": name}
        case csr_array():
            pieces = _pack([value.data, value.indices, value.indptr], arrays)
            return {"csr": pieces, "shape": [int(size) for size in value.shape]}
        case dict():
            return {"map": {key: _pack(item, arrays) for key, item in value.items()}}
        case [str(), *_]:
            return {"texts": value}
        case list() | tuple():
            return [_pack(item, arrays) for item in value]
    return value


def _unpack(tree: Any, arrays: dict[str, np.ndarray]) -> Any:
    match tree:
        case {"kind": kind, "settings": settings, "state": state}:
            part = part_class(kind, tree.get("package"))(**_unpack({"map": settings}, arrays))
            part.restore(_unpack({"map": state}, arrays))
            return part
        case {"array": name}:
            return arrays[name]
        case {"csr": pieces, "shape": shape}:
            matrix = csr_array(tuple(_unpack(pieces, arrays)), shape=tuple(shape))
            matrix.check_format()  # SciPy's kernels trust the indices
            return matrix
        case {"map": items}:
            return {key: _unpack(item, arrays) for key, item in items.items()}
        case {"texts": texts}:
            return texts
        case list():
            return [_unpack(item, arrays) for item in tree]
    return tree


def fingerprint(value: Any) -> str:
    """A hash of everything that `write` would store."""
    arrays: dict[str, np.ndarray] = {}
    digest = xxhash.xxh3_128(msgspec.json.encode(_pack(value, arrays)))
    for array in arrays.values():
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def write(folder: Path, value: Any) -> None:
    arrays: dict[str, np.ndarray] = {}
    (folder / TREE).write_bytes(msgspec.json.encode(_pack(value, arrays)))
    try:
        safetensors.numpy.save_file(arrays, folder / ARRAYS)
    except safetensors.SafetensorError as error:  # how it reports a full disk
        code = int(found[1]) if (found := re.search(r"os error (\d+)", str(error))) else errno.EIO
        raise OSError(code, os.strerror(code), str(folder.parents[1])) from error
    shutil.copymode(folder / TREE, folder / ARRAYS)  # safetensors ignores the umask


def read_arrays(folder: Path) -> dict[str, np.ndarray]:
    if sys.platform == "win32":  # where a mapped file can be neither deleted nor replaced
        return safetensors.numpy.load_file(folder / ARRAYS)
    # Only safetensors' torch reader maps the file instead of copying it.
    from safetensors.torch import load_file

    return {name: tensor.numpy() for name, tensor in load_file(folder / ARRAYS).items()}


def read(folder: Path) -> Any:
    return _unpack(msgspec.json.decode((folder / TREE).read_bytes()), read_arrays(folder))


@contextmanager
def replacing(folder: Path, prefix: str = PARTIAL) -> Iterator[Path]:
    """An empty folder that takes the place of `folder` once the block has succeeded."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=prefix) as scratch:
        fresh, old = Path(scratch, "new"), Path(scratch, "old")
        fresh.mkdir()
        yield fresh
        try:
            if os.path.lexists(folder):
                folder.rename(old)
            fresh.rename(folder)
        except BaseException:
            if os.path.lexists(old) and not os.path.lexists(folder):
                old.rename(folder)
            raise
