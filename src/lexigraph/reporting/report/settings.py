"""The settings of a run that can change its result."""

import re
from pathlib import Path
from typing import Any

import msgspec

from lexigraph.reporting.run_folder import Record

# Places, and declarations. The data's fingerprint stands in for the dataset's files.
_INERT = re.compile(
    r"seed$|tracking\.|dataset\.(path|edges|interactions|url|size|write_to|published|\w+_sha256)(\.|$)"
    r"|(.*\.)?(data_dir|cache_dir|takes|gives)$"
)


def settings_of(record: Record, folder: Path) -> dict[str, Any]:
    """By dotted key, without the run's seed and the keys that follow it."""
    settings = _flat(record.config)
    following = _following_the_seed(folder, settings)
    return {key: value for key, value in settings.items() if key not in following and not _INERT.match(key)}


def _following_the_seed(folder: Path, settings: dict[str, Any]) -> set[str]:
    """A resolved config cannot tell `${seed}` from a number that equals it, but Hydra's own copy can."""
    try:
        unresolved = msgspec.yaml.decode((folder / ".hydra" / "config.yaml").read_bytes(), type=dict)
    except (OSError, msgspec.DecodeError):
        return {"noise.seed"} if settings.get("noise.seed") == settings["seed"] else set()
    return {key for key, value in _flat(unresolved).items() if value == "${seed}"}


def _flat(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in tree.items():
        flat |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {f"{prefix}{name}": value}
    return flat
