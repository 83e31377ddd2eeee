"""The resolved config, checked before any slow import."""

import dataclasses
import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, get_type_hints

from omegaconf import DictConfig, OmegaConf

from lexigraph.config.compatibility import check_fit
from lexigraph.errors import UserError
from lexigraph.parts import Count, Seed, Share, checked

Spec = dict[str, Any]  # a part's kind and settings; see `parts.build`

PRECISIONS = ("auto", "32-true", "32", "bf16-mixed")


@dataclass(frozen=True)
class SplitSettings:
    shares: tuple[Share, Share, Share]
    group_column: str | None


@dataclass(frozen=True)
class TrackingSettings:
    uri: str | None
    experiment: str


@dataclass(frozen=True)
class Settings:
    seed: Seed
    deterministic: bool
    split: SplitSettings
    score_test: bool
    inductive: bool
    refit: bool
    patience: Count | None
    data_dir: str
    cache_dir: str | None
    tracking: TrackingSettings
    trainer: Spec
    dataset: Spec
    text: Spec
    features: Spec
    graph: Spec
    model: Spec
    loss: Spec
    optimizer: Spec
    fallback: Spec | None
    noise: Spec
    choices: dict[str, str]  # the option picked from each group

    @property
    def dataset_name(self) -> str:
        """The option's name or, for a file of the user's, the file's with its folder."""
        if "published" in self.dataset or not self.dataset.get("path"):
            return self.choices["dataset"]
        path = PurePath(self.dataset["path"])
        return str(PurePath(path.parent.name, path.name.partition(".")[0]))


def picked(choices: Mapping[str, str | None]) -> dict[str, str]:
    """Hydra's record of the options picked, less its own groups and the mounted ones."""
    return {group: option for group, option in choices.items() if option and group.isidentifier()}


def read_settings(config: DictConfig, choices: Mapping[str, str | None]) -> Settings:
    values: Any = OmegaConf.to_container(config, resolve=True)
    for key in sorted(_missing(values)):
        raise UserError(f"{key} has no value. Add {key}=... to the command.")
    settings: Settings = _record(Settings, values | {"choices": picked(choices)}, "")
    shares = settings.split.shares
    if not math.isclose(sum(shares), 1, abs_tol=1e-6):
        raise UserError(
            f"split.shares={list(shares)} adds up to {sum(shares):g}. Make the shares add up to 1."
        )
    if settings.split.group_column and "group_column" not in settings.dataset:
        raise UserError("split.group_column names a column of a table. Leave it out, or use dataset=table.")
    if str(precision := settings.trainer["precision"]) not in PRECISIONS:
        raise UserError(f"trainer.precision={precision} is not allowed: choose from {', '.join(PRECISIONS)}.")
    check_fit(values, settings.choices)
    return settings


def _missing(values: Any, prefix: str = "") -> list[str]:
    if isinstance(values, dict):
        return [key for name, value in values.items() for key in _missing(value, f"{prefix}{name}.")]
    return [prefix.removesuffix(".")] if values == "???" else []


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
