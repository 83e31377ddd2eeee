"""Objects that the settings name by `_target_`. They exist only during a fit, and are never saved."""

import inspect
import pkgutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lexigraph.core.errors import UserError


def target_class(spec: Any, base: type, key: str) -> type:
    """The class that `spec` names, which must derive from `base`."""
    if not isinstance(spec, Mapping) or not isinstance(target := spec.get("_target_"), str):
        raise UserError(f"{key} needs a _target_, the import path of a class: {{_target_: module.Class}}.")
    try:
        with _working_directory_importable():
            found = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        mend = (
            "Write pytorch_lightning for lightning.pytorch."
            if target.startswith("lightning.")
            else "Give the full path of a class that is installed, or in the working directory."
        )
        raise UserError(f"{key}: cannot import {target} ({error}). {mend}") from None
    if not (isinstance(found, type) and issubclass(found, base)):
        raise UserError(f"{key}: {target} must be a subclass of {base.__module__}.{base.__name__}.")
    return found


def instantiate(spec: Any, base: type, key: str, *first: Any, **defaults: Any) -> Any:
    """Calls the class with `first`, the spec's arguments, and those of `defaults` that it takes."""
    from hydra.utils import instantiate as by_hydra

    cls = target_class(spec, base, key)
    takes = inspect.signature(cls).parameters
    spec = {name: value for name, value in defaults.items() if name in takes} | dict(spec)
    try:
        with _working_directory_importable():
            return by_hydra(spec | {"_target_": cls, "_partial_": True, "_convert_": "all"})(*first)
    except Exception as error:
        cause = " ".join(str(error).split())
        raise UserError(f"{key}: cannot make {cls.__name__} from these arguments: {cause}") from None


@contextmanager
def _working_directory_importable() -> Iterator[None]:
    """As under `python -m`, but last in the path, so that no file there hides an installed package."""
    added = [] if str(Path.cwd()) in sys.path else [str(Path.cwd())]
    sys.path += added
    try:
        yield
    finally:
        sys.path[:] = [folder for folder in sys.path if folder not in added]
