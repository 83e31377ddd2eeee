"""Keeps the password of `tracking.uri` out of every file and log.

Hydra and its launchers write the overrides to disk, so they get the URI with `***` for its password.
So does the config, where a YAML file gave the URI. The real one travels in the environment, which a
sweep's workers inherit.
"""

import os
import re
from typing import Any

from omegaconf import DictConfig, OmegaConf

from lexigraph.core.errors import UserError

MASK = "***"
_VARIABLE = "LEXIGRAPH_TRACKING_URI"
_SECRET = re.compile(
    r"(://[^/\s:@]*:)\S+(?=@)"  # after a user name
    r"|(https?://)[^/\s:@]+(?=@)"  # a token in place of both
    r"|([?&;](?:password|passwd|pwd|token)=)[^&;\s'\"]+",
    re.IGNORECASE,
)
_OVERRIDE = re.compile(r"(\+*tracking\.uri=)(['\"]?)(.*)\2")


def hidden(text: str) -> str:
    """`text` with the password of every URI in it masked."""
    return _SECRET.sub(lambda found: f"{found[1] or found[2] or found[3]}{MASK}", text)


def take_from(arguments: list[str]) -> list[str]:
    """The command line's arguments, with the password of `tracking.uri` moved to the environment."""
    masked = []
    for argument in arguments:
        # An interpolation, such as ${oc.env:PASSWORD}, is written as it stands and gives nothing away.
        if (found := _OVERRIDE.fullmatch(argument)) and hidden(uri := found[3]) != uri and "${" not in uri:
            os.environ[_VARIABLE] = uri
            argument = f"{found[1]}{found[2]}{hidden(uri)}{found[2]}"
        masked.append(argument)
    return masked


def take_from_config(config: DictConfig) -> bool:
    """The same for a composed config, in place. Returns whether it held a password."""
    if not isinstance(tracking := config.get("tracking"), DictConfig):
        return False
    written: Any = OmegaConf.to_container(tracking)
    if not isinstance(uri := written.get("uri"), str) or hidden(uri) == uri:
        return False
    os.environ[_VARIABLE] = tracking.uri
    tracking.uri = hidden(tracking.uri)
    return True


def restored(uri: str) -> str:
    """`uri` with its password, if that has been masked."""
    if MASK not in uri:
        return uri
    for name in (_VARIABLE, "MLFLOW_TRACKING_URI"):
        if hidden(real := os.environ.get(name, "")) == uri:
            return real
    raise UserError(f"The password of {uri} is never stored. Give it again in tracking.uri.")
