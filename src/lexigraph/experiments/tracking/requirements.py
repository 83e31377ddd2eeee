"""The packages that a saved model needs in order to be served, at the versions installed here."""

import json
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from lexigraph.core import plugins
from lexigraph.core.storage.archive import TREE
from lexigraph.parts import part_class

# Every other dependency is required, so a new one cannot be forgotten.
_NOT_FOR_SERVING = {
    "hydra-core", "hydra-joblib-launcher", "hydra-submitit-launcher", "jinja2", "lxml", "matplotlib",
    "omegaconf", "optuna", "python-calamine", "pytorch-lightning", "submitit", "torch-geometric",
}  # fmt: skip


def requirements(model: Path) -> list[str]:
    """lexigraph's own dependencies, the plug-ins of the model's parts, and what those name in `requires`."""
    declared = map(Requirement, requires("lexigraph") or [])
    names = {item.name for item in declared if not item.marker or item.marker.evaluate({"extra": ""})}
    names -= _NOT_FOR_SERVING
    for part in map(part_class, _kinds(model)):
        names.update(part.requires)
        names.update(plugin.name for plugin in map(plugins.owner, part.__mro__) if plugin)
    return list(map(_pinned, sorted(names)))


def _kinds(model: Path) -> set[str]:
    kinds = set()

    def note(node: dict[str, Any]) -> None:
        if {"kind", "settings", "state"} <= node.keys():
            kinds.add(node["kind"])

    json.loads((model / TREE).read_bytes(), object_hook=note)
    return kinds


def _pinned(name: str) -> str:
    try:
        return f"{name}=={version(name).partition('+')[0]}"  # an index has no local build, such as +cpu
    except PackageNotFoundError:
        return name
