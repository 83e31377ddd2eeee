"""The `model/` folder: an archive, its checksums and the version of its format."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from lexigraph.core.errors import UserError
from lexigraph.core.plugins import MissingPartError
from lexigraph.core.storage import archive
from lexigraph.core.storage.cache import file_fingerprint
from lexigraph.parts import Part

FORMAT_VERSION = 4
MANIFEST = "model.json"


def find(path: Path) -> Path:
    """The model folder at `path`, which is that folder or the run folder around it."""
    for folder in (path.expanduser(), path.expanduser() / "model"):
        if (folder / MANIFEST).is_file():
            return folder
    raise UserError(f"{path} holds no saved model. Give a finished run's folder, or the model/ folder in it.")


def save(model: Part, folder: Path) -> None:
    folder = folder.expanduser()
    if folder.exists() and (folder.is_file() or not all(map(_replaceable, folder.iterdir()))):
        raise UserError(f"{folder} holds something other than a saved model. Choose a new folder.")
    with archive.replacing(folder.resolve()) as fresh:
        archive.write(fresh, model)
        manifest = {"format_version": FORMAT_VERSION, "xxh3_128": _checksums(fresh)}
        (fresh / MANIFEST).write_text(json.dumps(manifest) + "\n", encoding="utf-8")


def load(path: Path) -> Any:
    folder = find(path)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if (version := manifest["format_version"]) <= FORMAT_VERSION:
            if version >= 3 or "xxh3_128" in manifest:
                _check_bytes(folder, manifest["xxh3_128"])
            else:
                _check_numbers(folder)
            return archive.read(folder)
    except MissingPartError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        raise UserError(f"The model in {folder} is damaged ({error}). Copy the whole folder again.") from None
    raise UserError(
        f"The model in {folder} has format {version}, and this lexigraph reads up to {FORMAT_VERSION}. "
        "Upgrade lexigraph."
    )


def _replaceable(path: Path) -> bool:
    """A model's own file, or one that a file manager leaves beside it."""
    names = (MANIFEST, archive.TREE, archive.ARRAYS, ".ds_store", "thumbs.db", "desktop.ini", ".directory")
    return path.name.lower().removeprefix("._") in names  # macOS adds ._NAME on other systems' disks


def _checksums(folder: Path) -> dict[str, str]:
    return {name: file_fingerprint(folder / name) for name in (archive.TREE, archive.ARRAYS)}


def _check_bytes(folder: Path, stored: dict[str, str]) -> None:
    for name, checksum in _checksums(folder).items():
        if checksum != stored[name]:
            raise ValueError(f"{name} has changed since it was saved")


def _check_numbers(folder: Path) -> None:
    """Formats 1 and 2 have no checksums. Damage shows where it has left a number that is not finite."""
    for array in archive.read_arrays(folder).values():
        if array.dtype.kind == "f" and not np.isfinite([array.min(initial=0), array.max(initial=0)]).all():
            raise ValueError(f"{archive.ARRAYS} holds NaN or infinite numbers")
