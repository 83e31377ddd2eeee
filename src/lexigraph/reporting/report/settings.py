"""The settings of a run that can change its result."""

from pathlib import Path
from typing import Any

import msgspec

from lexigraph.experiments.config.settings import flattened, is_location_key
from lexigraph.reporting.run_folder import Record


def settings_of(record: Record, folder: Path) -> dict[str, Any]:
    """By dotted key, without the run's seed and the keys derived from it."""
    settings = flattened(record.config)
    following = _seed_derived_keys(folder, settings)
    return {
        key: value
        for key, value in settings.items()
        if key not in {"seed", *following} and not is_location_key(key)
    }


def _seed_derived_keys(folder: Path, settings: dict[str, Any]) -> set[str]:
    """A resolved config cannot tell `${seed}` from a number that equals it, but Hydra's own copy can."""
    try:
        unresolved = msgspec.yaml.decode((folder / ".hydra" / "config.yaml").read_bytes(), type=dict)
    except (OSError, msgspec.DecodeError):
        return {"noise.seed"} if settings.get("noise.seed") == settings["seed"] else set()
    return {key for key, value in flattened(unresolved).items() if value == "${seed}"}
