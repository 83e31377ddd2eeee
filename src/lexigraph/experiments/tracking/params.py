"""What went into a run: its dataset, and the settings that a user chose or could choose."""

import json
import re
from collections.abc import Iterator
from typing import Any

from mlflow.entities import Dataset

from lexigraph.experiments.config.settings import flattened, is_location_key
from lexigraph.experiments.tracking.names import override_key
from lexigraph.reporting.run_folder import Record

_SIZES = ("classes", "train", "val", "test", "unlabelled", "edges")
_DATA_FILES = ("dataset.path", "dataset.edges", "dataset.interactions")
# The options say what kind a part is, and the others only give the top-level keys their defaults.
_REPEATED = re.compile(r"\w+\.kind|optimizer\.(patience|max_epochs)|dataset\.group_column")


def params(record: Record) -> dict[str, str]:
    """The compare view plots the first three that differ, by name. `chosen` sorts before every group."""
    values = record.choices | dict(_settings(record.config))
    typed = {*map(override_key, record.overrides), "model", "seed"}
    chosen = {key: value for key, value in (flattened(record.config) | values).items() if key in typed}
    chosen["dataset"] = record.dataset
    values |= {f"chosen.{key}": value for key, value in chosen.items() if not is_location_key(key)}
    return {
        re.sub(r"[^\w.-]", "_", key): _text(value)[:6000]
        for key, value in values.items()
        if key not in ("model", "dataset", "tuned")
    }


def dataset_of(record: Record) -> Dataset:
    """Its digest is the fingerprint of the texts, labels and links as they were read."""
    settings = record.config["dataset"]
    sizes = {name: record.data[name] for name in _SIZES if record.data.get(name)}
    return Dataset(
        record.dataset[:500],
        record.data["fingerprint"][:32],
        "local",
        json.dumps({"uri": str(settings.get("path") or settings["kind"])}),
        profile=json.dumps({"num_rows": record.data["rows"], **sizes}),
    )


def _settings(config: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Two levels deep. A part within a part, such as `fallback.optimizer`, is one parameter."""
    for group, values in config.items():
        is_part = isinstance(values, dict)
        pairs = {f"{group}.{key}": value for key, value in values.items()} if is_part else {group: values}
        for key, value in pairs.items():
            is_internal = _REPEATED.fullmatch(key) or (is_location_key(key) and key not in _DATA_FILES)
            if value is not None and not is_internal:
                yield key, value


def _text(value: Any) -> str:
    if not isinstance(value, dict):
        return str(value)
    settings = flattened(value).items()
    return ", ".join(
        f"{key}={item}" for key, item in settings if item is not None and not is_location_key(key)
    )
