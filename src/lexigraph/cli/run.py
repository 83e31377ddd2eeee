"""`lexigraph run`: the Hydra application."""

import os
import re
import signal
import sys
from pathlib import Path

import hydra
from omegaconf import DictConfig

from lexigraph.experiments.config import credentials
from lexigraph.experiments.config.compose import plain_config_errors
from lexigraph.experiments.job import Outcome, Sequel, job
from lexigraph.reporting.run_folder import plain_write_errors

_HOME = re.compile(r"^(hydra\.(?:run|sweep)\.dir=['\"]?)~/")


def _is_override(word: str) -> bool:
    return word.startswith("~") or ("=" in word and not word.startswith("-"))


def run(arguments: list[str], sequel: Sequel | None = None) -> None:
    arguments = credentials.take_from(arguments)
    typed = credentials.take_from(sys.argv)

    def task(config: DictConfig) -> Outcome:
        sys.argv = typed  # Hydra has read its own, and Lightning starts further processes from these
        return job(config, sequel)

    # Hydra refuses a flag such as -m between two overrides, so the overrides go last.
    # A shell leaves ~ alone after an override's =, and Hydra would make a folder of that name.
    arguments = [_HOME.sub(lambda found: f"{found[1]}{Path.home()}/", word) for word in arguments]
    sys.argv = [typed[0], *sorted(arguments, key=_is_override)]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then leaves errors to us
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with plain_config_errors(), plain_write_errors("hydra.run.dir or hydra.sweep.dir"):
        hydra.main("pkg://lexigraph.conf", "config", version_base="1.3")(task)()
