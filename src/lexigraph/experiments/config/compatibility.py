"""Which options work together.

A graph, features or loss option declares what it `gives`. A model or noise option lists under `takes`
the combinations that it accepts, each a mapping from a group to the things it may give.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, get_args

from omegaconf import OmegaConf
from yaml import YAMLError

from lexigraph.core.errors import UserError
from lexigraph.experiments.config.options import load_chosen_plugins, option_files
from lexigraph.parts import checked

Giver = Literal["graph", "features", "loss"]


class MismatchError(UserError):
    """Options that cannot work together. A sweep skips them."""


def declarations(group: str, name: str) -> dict[str, Any]:
    """Each option of `group`, those of plug-ins included, with what it declares under `name`."""
    found = {}
    for option, file in option_files(group).items():
        with suppress(YAMLError, ValueError, OSError, AttributeError):  # reported when the option is picked
            values: Any = OmegaConf.to_container(OmegaConf.load(file))
            found[option] = values.get(group, values).get(name)
    return found


def accepts(takes: list[dict[str, list[str]]], given: Mapping[str, str]) -> bool:
    return any(all(given[group] in kinds for group, kinds in combination.items()) for combination in takes)


def fitting_options(combination: dict[str, list[str]]) -> dict[str, list[str]]:
    return {
        group: [option for option, gives in declarations(group, "gives").items() if gives in kinds]
        for group, kinds in combination.items()
    }


def check_fit(config: Mapping[str, Any], choices: Mapping[str, str]) -> None:
    def declared(group: str, name: str, annotation: Any) -> Any:
        if name not in config[group]:
            raise UserError(
                f"{group}={choices[group]} does not say what it `{name}`. Add that to its YAML file."
            )
        return checked(config[group][name], annotation, f"{group}.{name}")

    load_chosen_plugins(choices)
    given = {group: declared(group, "gives", str) for group in get_args(Giver)}
    for taker in ("model", "fallback", "noise"):
        takes = declared(taker, "takes", list[dict[Giver, list[str]]])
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
    _check_columns(config, choices)


def _check_columns(config: Mapping[str, Any], choices: Mapping[str, str]) -> None:
    """A model or features option that reads `dataset.extra_columns` declares `reads_columns`."""
    named, reads = config["dataset"].get("extra_columns"), config["features"].get("reads_columns")
    if reads and not named:
        raise MismatchError(
            f"features={choices['features']} reads extra columns, and none is named. Set "
            "dataset.extra_columns, for a table or an Amazon file, or choose other features."
        )
    if named and not reads and not config["model"].get("reads_columns"):
        gives, readers = declarations("features", "gives"), declarations("features", "reads_columns")
        taken = {kind for each in config["model"]["takes"] for kind in each.get("features", gives.values())}
        options = [option for option, reader in readers.items() if reader and gives[option] in taken]
        alike = [option for option in options if gives[option] == config["features"]["gives"]] or options
        mend = f"Add features={alike[0]}, or choose" if alike else "Leave them out, or choose"
        raise MismatchError(
            f"model={choices['model']} would not read dataset.extra_columns. {mend} model=auto."
        )
