"""The resolved config, checked before any slow import."""

import dataclasses
import difflib
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, get_type_hints

from omegaconf import DictConfig, OmegaConf

from lexigraph.core.errors import UserError
from lexigraph.experiments.config.compatibility import check_fit
from lexigraph.parts import Count, NonNegative, Seed, Share, checked
from lexigraph.training.arguments import check_arguments, check_not_a_bare_name

Spec = dict[str, Any]  # a part's kind and settings; see `parts.build`

_LOCATION_KEYS = re.compile(
    r"tracking\..*|parallel|experiment|search|checkpoint_seconds|(.*\.)?(data_dir|cache_dir|takes|gives|reads_columns)"
    r"|features\.devices|dataset\.(path|edges|interactions|taxonomy|url|size|write_to|published|\w+_sha256)(\..*)?"
)


@dataclass(frozen=True)
class SplitSettings:
    shares: tuple[Share, Share, Share]
    group_column: str | None


@dataclass(frozen=True)
class TrackingSettings:
    uri: str | None
    experiment: str
    texts: bool | None  # None keeps them on this machine


@dataclass(frozen=True)
class Settings:
    seed: Seed
    deterministic: bool
    split: SplitSettings
    score_test: bool
    inductive: bool
    refit: bool
    patience: Count | None
    checkpoint_seconds: NonNegative
    data_dir: str
    cache_dir: str | None
    tracking: TrackingSettings
    trainer: Spec
    scheduler: Spec | None
    dataset: Spec
    text: Spec
    features: Spec
    graph: Spec
    model: Spec
    loss: Spec
    optimizer: Spec
    fallback: Spec
    noise: Spec
    choices: dict[str, str]  # the option picked from each group

    @property
    def dataset_name(self) -> str:
        """The option's name or, for a file of the user's, the file's with its folder."""
        if "published" in self.dataset or not self.dataset.get("path"):
            return self.choices["dataset"]
        path = PurePath(self.dataset["path"])
        return str(PurePath(path.parent.name, path.name.partition(".")[0]))


def is_location_key(key: str) -> bool:
    """Whether a key says only where things are kept or run. The data's fingerprint stands for its files."""
    return bool(_LOCATION_KEYS.fullmatch(key))


def flattened(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def picked(choices: Mapping[str, str | None]) -> dict[str, str]:
    """Hydra's record of the options picked, less its own groups and the mounted ones."""
    return {group: option for group, option in choices.items() if option and group.isidentifier()}


def read_settings(config: DictConfig, choices: Mapping[str, str | None]) -> Settings:
    values: Any = OmegaConf.to_container(config, resolve=True)
    for key in [key for key, value in flattened(values).items() if value == "???"]:
        raise UserError(f"{key} has no value. Add {key}=... to the command.")
    check_not_a_bare_name("scheduler", values.get("scheduler"))
    settings: Settings = _record(Settings, values | {"choices": picked(choices)}, "")
    shares = settings.split.shares
    if not math.isclose(sum(shares), 1, abs_tol=1e-6):
        raise UserError(
            f"split.shares={list(shares)} adds up to {sum(shares):g}. Make the shares add up to 1."
        )
    if settings.split.group_column and "group_column" not in settings.dataset:
        raise UserError("split.group_column names a column of a table. Leave it out, or use dataset=table.")
    check_arguments(settings.trainer)
    check_fit(values, settings.choices)
    return settings


def _record(cls: Any, values: dict[str, Any], prefix: str) -> Any:
    hints = get_type_hints(cls, include_extras=True)
    for name in values.keys() - hints.keys():
        close = "".join(
            f" Did you mean {prefix}{match}?" for match in difflib.get_close_matches(name, hints, 1)
        )
        raise UserError(f"{prefix}{name} is not a setting.{close} `lexigraph run --help` lists them.")
    fields = {}
    for name, hint in hints.items():
        if dataclasses.is_dataclass(hint) and isinstance(values.get(name), dict):
            fields[name] = _record(hint, values[name], f"{prefix}{name}.")
        else:
            fields[name] = checked(values.get(name), hint, prefix + name)
    return cls(**fields)
