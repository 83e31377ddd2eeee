"""The `model/` folder: an archive and the version of its format."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from lexigraph.errors import UserError
from lexigraph.parts import Part
from lexigraph.storage import archive

FORMAT_VERSION = 2
MANIFEST = "model.json"


def find(path: Path) -> Path:
    """The model folder at `path`, which is that folder or the run folder around it."""
    for folder in (path.expanduser(), path.expanduser() / "model"):
        if (folder / MANIFEST).is_file():
            return folder
    raise UserError(f"{path} holds no saved model. Give a finished run's folder, or the model/ folder in it.")


def save(model: Part, folder: Path) -> None:
    folder = folder.expanduser()
    ours = {MANIFEST, archive.TREE, archive.ARRAYS}
    if folder.exists() and (folder.is_file() or {path.name for path in folder.iterdir()} - ours):
        raise UserError(f"{folder} holds something other than a saved model. Choose a new folder.")
    with archive.replacing(folder.resolve()) as fresh:
        archive.write(fresh, model)
        (fresh / MANIFEST).write_text(json.dumps({"format_version": FORMAT_VERSION}) + "\n")


def load(path: Path) -> Any:
    folder = find(path)
    try:
        version = json.loads((folder / MANIFEST).read_bytes())["format_version"]
        if version <= FORMAT_VERSION:
            return archive.read(folder)
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        raise UserError(f"The model in {folder} is damaged ({error}). Copy the whole folder again.") from None
    raise UserError(
        f"The model in {folder} has format {version}, and this lexigraph reads up to {FORMAT_VERSION}. "
        "Upgrade lexigraph."
    )
