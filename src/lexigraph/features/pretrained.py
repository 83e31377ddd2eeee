"""A Hugging Face model's files, kept inside the part that uses them so that a saved model is complete."""

import errno
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from safetensors import SafetensorError
from torch import nn

from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import file_fingerprint
from lexigraph.parts import Part, fitted, local_path

_DATA_ONLY = (".json", ".safetensors", ".txt", ".model")  # no code, and no pickle


class Pretrained(Part):
    name: str = local_path()  # on the Hugging Face hub, or a folder

    files: dict[str, np.ndarray] = fitted()

    requires: ClassVar[tuple[str, ...]] = ("transformers",)

    def local_content(self) -> list[str]:
        return [file_fingerprint(path) for path in _data_files(Path(self.name))]

    def keep_files(self, save: Callable[[str], Any]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            save(folder)
            paths = _data_files(Path(folder))
            self.files = {path.relative_to(folder).as_posix(): np.fromfile(path, np.uint8) for path in paths}

    @contextmanager
    def files_on_disk(self) -> Iterator[str]:
        # Windows cannot delete weights that are still mapped.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, fetching(self.name):
            for name, content in self.files.items():
                path = Path(folder, name).resolve()
                if not path.is_relative_to(Path(folder).resolve()) or not _is_data_only(path, content):
                    raise UserError(f"The encoder's file {name} is not one that lexigraph will open.")
                path.parent.mkdir(parents=True, exist_ok=True)
                content.tofile(path)
            yield folder


def _data_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in _DATA_ONLY and path.is_file())


def _is_data_only(path: Path, content: np.ndarray) -> bool:
    if path.name == "modules.json":  # it names the classes to import
        return all(
            module["type"].startswith("sentence_transformers.") for module in json.loads(content.tobytes())
        )
    return path.suffix in _DATA_ONLY


@contextmanager
def fetching(name: str) -> Iterator[None]:
    """Silences transformers, and turns its errors into UserErrors."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("USE_HUB_KERNELS", "NO")  # on a GPU, transformers would download code and run it
    try:
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        yield
    except ImportError:
        raise UserError(
            "Encoders are an extra. In lexigraph's checkout, run: pip install '.[encoder]'"
        ) from None
    except UserError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        if "trust_remote_code" in str(error):
            raise _needs_its_code(name) from None
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise UserError(
            f"Cannot load the encoder {name}: {cause}. Give a name on huggingface.co, or a folder."
        ) from None


def check_architecture(model: nn.Module, name: str) -> None:
    """Without a model's own code, transformers builds the stock network of its type, with random weights."""
    from transformers import PreTrainedModel

    network = next((module for module in model.modules() if isinstance(module, PreTrainedModel)), None)
    classes = getattr(network.config, "auto_map", None) if network else None
    if (own := (classes or {}).get("AutoModel")) and own.rpartition(".")[2] != type(network).__name__:
        raise _needs_its_code(name)


def _needs_its_code(name: str) -> UserError:
    return UserError(
        f"The encoder {name} needs Python code of its own, which lexigraph never runs. "
        "Choose one that loads without trust_remote_code, such as sentence-transformers/all-MiniLM-L6-v2."
    )
