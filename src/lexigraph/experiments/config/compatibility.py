"""Which options work together.

A graph, features or loss option declares what it `gives`. A model or noise option lists under `takes`
the combinations that it accepts, each a mapping from a group to the things it may give.
"""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from omegaconf import OmegaConf

from lexigraph.core.errors import UserError


class MismatchError(UserError):
    """Options that cannot work together. A sweep skips them."""


def declarations(group: str, name: str) -> dict[str, Any]:
    """Each shipped option of `group`, with what it declares under `name`."""
    found = {}
    for file in sorted((files("lexigraph.conf") / group).iterdir(), key=lambda file: file.name):
        option: Any = OmegaConf.to_container(OmegaConf.create(file.read_text(encoding="utf-8")))
        found[file.name.removesuffix(".yaml")] = option.get(group, option).get(name)
    return found


def accepts(takes: list[dict[str, list[str]]], given: Mapping[str, str]) -> bool:
    return any(all(given[group] in kinds for group, kinds in combination.items()) for combination in takes)


def fitting_options(combination: dict[str, list[str]]) -> dict[str, list[str]]:
    return {
        group: [option for option, gives in declarations(group, "gives").items() if gives in kinds]
        for group, kinds in combination.items()
    }


def check_fit(config: Mapping[str, Any], choices: Mapping[str, str]) -> None:
    given = {group: config[group]["gives"] for group in ("graph", "features", "loss")}
    for taker in ("model", "fallback", "noise"):
        takes = config[taker]["takes"]
        if not accepts(takes, given):
            groups = dict.fromkeys(group for combination in takes for group in combination)
            asked = " ".join(f"{group}={choices[group]}" for group in groups)
            would_fit = ", or ".join(
                " ".join(
                    f"{group}={'|'.join(options)}" for group, options in fitting_options(combination).items()
                )
                for combination in takes
            )
            raise MismatchError(f"{taker}={choices[taker]} cannot work with {asked}. It takes {would_fit}.")
