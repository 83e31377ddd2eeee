"""Which runs are seeds of one experiment, and the fewest words that tell experiments apart."""

import json
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from lexigraph.reporting.report.run import Run

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

_DERIVED_KEYS = ("patience", "trainer.max_epochs")  # copies of the optimiser's keys
# What a dataset or its tuned file may set. Between datasets, these make another row only if typed.
_DATASET_KEYS = ("dataset", "text", "model", "optimizer", "score_test", *_DERIVED_KEYS)
_NOT_OPTIONS = ("model", "dataset", "tuned", "experiment")


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


@dataclass(eq=False)
class Group:
    """Runs on the same data whose settings differ in nothing but the seed."""

    runs: list[Run]
    settings: dict[str, Any]

    def __post_init__(self) -> None:
        self.first = self.runs[0]
        self.column = self.first.fingerprint, self.first.split
        choices = self.first.record.choices
        parts = {key.partition(".")[0] for key in self.settings}
        self.options = {part: choices[part] for part in choices if part in parts and part not in _NOT_OPTIONS}
        self.values = self.settings | self.options
        self.tags: set[str] = set()  # the keys that its name shows

    @cached_property
    def typed(self) -> set[str]:
        """The keys that were set on the command line, and noise: it must show wherever it was set."""
        overrides = (override for run in self.runs for override in run.record.overrides)
        keys = {override.partition("=")[0].lstrip("+") for override in overrides}
        return (keys | {"noise"} if self.first.noise else keys) & self.values.keys()

    @property
    def name(self) -> tuple[str, str]:
        shown = {key: self.values.get(key) for key in self.tags}
        if shown.get("noise") == "none":  # the default
            del shown["noise"]
        return self.first.model, settings_text(shown)

    @property
    def label(self) -> str:
        return ", ".join(filter(None, self.name))

    @property
    def scores(self) -> list[float]:
        return [run.score for run in self.runs]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    def figures(self, key: str) -> list[float]:
        """Of the runs that have this metric."""
        return [run.metrics[key] for run in self.runs if math.isfinite(run.metrics.get(key, math.nan))]

    def interval(self, key: str) -> tuple[float, float] | None:
        """One run's 95% interval over rows, with its ends averaged. None unless each score has one."""
        low, high = self.figures(f"{key}_low"), self.figures(f"{key}_high")
        whole = 0 < len(low) == len(high) == len(self.figures(key))
        return (statistics.fmean(low), statistics.fmean(high)) if whole else None


def settings_text(settings: dict[str, Any]) -> str:
    """As on the command line."""
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
        for key, value in sorted(settings.items())
    )


def group_runs(runs: list[Run], ignoring: tuple[str, ...] = ()) -> list[Group]:
    """No two groups of a column get the same name. Keys that start with one of `ignoring` are ignored."""
    made: list[Group] = []
    for alike in grouped(runs, lambda run: (run.model, run.fingerprint, run.split)).values():
        groups: list[Group] = []
        for run in sorted(alike, key=lambda run: run.seed):
            settings = {key: value for key, value in run.settings.items() if not key.startswith(ignoring)}
            equal = (group for group in groups if not differing_keys([group.settings, settings]))
            if group := next(equal, None):
                group.runs.append(run)
            else:
                groups.append(Group([run], settings))
        made += groups
    shared = shared_settings(made)
    for siblings in grouped(made, lambda group: group.first.model).values():
        for group in siblings:
            group.tags = {key for key in group.typed - shared.keys() if _is_chosen(key, group, siblings)}
        _tag_config_changes(siblings)
        # Options first: `loss=focal` says what all of its settings would.
        while _disambiguate(siblings, lambda g: g.options) or _disambiguate(siblings, lambda g: g.settings):
            pass
    return made


def shared_settings(groups: list[Group]) -> dict[str, Any]:
    """What the user set alike for all: said once, not in every row."""
    return {
        key: group.values[key]
        for group in groups[:1]
        for key in group.typed
        if all(key in other.typed and other.values[key] == group.values[key] for other in groups)
    }


def _is_chosen(key: str, group: Group, siblings: list[Group]) -> bool:
    """False for a value that runs of this model get anyway, or that the column's heading shows."""
    if key == "score_test" or key.startswith("dataset."):
        return False
    untouched = [other for other in siblings if key not in other.typed]
    nearest = [other for other in untouched if other.column == group.column] or untouched
    return all(other.values.get(key) != group.values[key] for other in nearest)


def _tag_config_changes(siblings: list[Group]) -> None:
    """Tags settings that differ though no option or override says so, as after a config file was edited."""
    for key in differing_keys(group.settings for group in siblings).difference(_DERIVED_KEYS):
        peers = defaultdict(list)
        for group in siblings:
            if key not in group.typed:
                column = group.column if key.startswith(_DATASET_KEYS) else None
                peers[column, group.options.get(key.partition(".")[0])].append(group)
        for groups in peers.values():
            if any(group.settings.get(key) != groups[0].settings.get(key) for group in groups):
                for group in groups:
                    group.tags.add(key)


def _disambiguate(siblings: list[Group], keys_of: Callable[[Group], dict[str, Any]]) -> bool:
    """Tags groups that share a name with the keys in which they differ. True if there were any."""
    changed = False
    for same_name in grouped(siblings, lambda group: group.name).values():
        common = {key for key in differing_keys(map(keys_of, same_name)) if not key.startswith(_DATASET_KEYS)}
        for same_column in grouped(same_name, lambda group: group.column).values():
            keys = common | differing_keys(map(keys_of, same_column))
            for group in same_column:
                changed |= not keys <= group.tags
                group.tags |= keys
    return changed


def differing_keys(settings: Iterable[dict[str, Any]]) -> set[str]:
    """An absent key equals null and false, since runs of an older version lack the keys that came later."""

    def differ(key: str, one: dict[str, Any], other: dict[str, Any]) -> bool:
        if key in one and key in other:
            return one[key] != other[key]
        value = one.get(key, other.get(key))
        return value is not None and value is not False

    first, *others = settings
    return {key for other in others for key in first.keys() | other.keys() if differ(key, first, other)}
