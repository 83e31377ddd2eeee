"""The config composed from Python, as the command line would compose it."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from hydra import compose, initialize_config_module
from hydra._internal.grammar.utils import escape_special_characters
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, open_dict
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from lexigraph.core.errors import UserError
from lexigraph.experiments.config.settings import Settings, read_settings

_LISTS = (".text_column", ".missing_labels", "_columns")  # settings that take one text, or a list
_ITEM = re.compile(r"""(?:"[^"]*"|(?<!\w)'[^']*'|[^,])+""")  # of a list or a mapping
_KEY = re.compile(r"[\w/+.$%*@?|\\()\[\]{}:=, \t-]+", re.ASCII)  # what Hydra reads as a mapping's key


def compose_settings(overrides: Sequence[str]) -> Settings:
    outer = GlobalHydra.instance().hydra  # the caller may be a Hydra application itself
    GlobalHydra.instance().clear()
    try:
        with plain_config_errors():
            with initialize_config_module("lexigraph.conf", version_base="1.3"):
                config = compose("config", list(overrides), return_hydra_config=True)
            with open_dict(config):
                choices = config.pop("hydra").runtime.choices
            return read_settings(config, choices)
    finally:
        GlobalHydra.instance().hydra = outer


def check_own_file(config: DictConfig, choices: Mapping[str, str]) -> None:
    """The usual slips in a user's own file of settings."""
    if not {"model", "dataset"} <= choices.keys():
        raise UserError("A file of settings builds on lexigraph's. Start it with: defaults: [config, _self_]")
    for group in choices:
        if group in config and isinstance(option := config[group], str):
            raise UserError(
                f"`{group}: {option}` picks no option. Put `- override {group}: {option}` under `defaults`."
            )


def override(key: str, value: Any) -> str:
    """`key=value` in Hydra's grammar. Text stays text: it is neither a sweep nor an interpolation."""

    def literal(value: Any) -> str:
        if isinstance(value, Mapping):
            return "{" + ",".join(f"{entry(name)}:{literal(item)}" for name, item in value.items()) + "}"
        if isinstance(value, list | tuple):
            return f"[{','.join(map(literal, value))}]"
        if isinstance(value, str | PurePath):
            return quoted(str(value))
        return "null" if value is None else str(value)

    def entry(name: Any) -> str:
        """Hydra takes no quotes around a mapping's key, only escapes."""
        if not _KEY.fullmatch(str(name)):
            raise UserError(f"{key} has the key {name!r}. Hydra takes only ASCII keys, without quotes or #.")
        return escape_special_characters(str(name))

    return f"{key}={literal(value)}"


def quoted(text: str) -> str:
    return QuotedString(re.sub(r"(\\*)\$\{", r"\1\1\\${", text), Quote.double).with_quotes()


def _requoted(key: str, value: str) -> str:
    """The argument to type in a shell. A list or a mapping stays one, and has its items quoted."""

    def item(text: str) -> str:
        text = text.strip()
        return text if re.fullmatch(r"""(["']).*\1""", text) else quoted(text)

    brackets, items = value[:1] + value[-1:], _ITEM.findall(value[1:-1])
    if brackets == "[]":
        value = f"[{','.join(map(item, items))}]"
    elif brackets == "{}" and all(":" in entry for entry in items):
        entries = (entry.split(":", 1) for entry in items)
        value = "{" + ",".join(f"{name}:{item(text)}" for name, text in entries) + "}"
    else:
        value = quoted(value)
    return shlex.quote(f"{key}={value}")


@contextmanager
def plain_config_errors() -> Iterator[None]:
    """Hydra's and OmegaConf's errors, reworded as what to type instead."""
    try:
        yield
    except OverrideParseException as error:
        key, equals, value = error.override.partition("=")
        mend = f"Use inner quotes: {_requoted(key, value)}" if equals else "Write it as key=value."
        raise UserError(f"Cannot read {error.override}. {mend}") from None
    except YAMLError as error:
        raise UserError(f"Cannot read a YAML file: {' '.join(str(error).split())}") from None
    except MissingConfigException as error:
        group, _, option = (error.missing_cfg_file or "").rpartition("/")
        if not group:
            raise UserError(
                f"There is no {option.removesuffix('.yaml')}.yaml. Give its folder with --config-dir."
            ) from None
        raise UserError(
            f"{group}={option} is not an option. Choose from: {', '.join(error.options or [])}."
        ) from None
    except (HydraException, OmegaConfBaseException) as error:
        cause = str(error).splitlines()[0]
        if cause.startswith("Could not override"):  # Hydra would suggest adding the misspelt key with +
            key = cause.split("'")[1]
            cause = f"{key} is not a setting of the chosen options. `--cfg job` shows those that are."
            if key.startswith(("trainer.", "scheduler.")):
                cause = f"{key} is not set yet. If it is one of Lightning's arguments, add it with +{key}=..."
            elif key.startswith("model.arguments."):
                cause = f"{key} is not set yet. If it is an argument of model.conv, add it with +{key}=..."
        elif cause.startswith("Ambiguous value"):
            key, _, value = cause.split("'", 1)[1].removesuffix("'").partition("=")
            if key.endswith(_LISTS):
                cause += f". Add -m to sweep, or give a list: {_requoted(key, f'[{value}]')}"
            else:
                cause += f". Add -m to sweep, or put the value in inner quotes: {_requoted(key, value)}"
        raise UserError(cause) from None
