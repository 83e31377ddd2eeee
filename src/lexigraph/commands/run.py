"""`lexigraph run`: the Hydra application."""

import os
import signal
import sys

import hydra
from omegaconf import DictConfig

from lexigraph.config.compose import plain_config_errors
from lexigraph.job import Outcome, job


def run(arguments: list[str]) -> None:
    typed = list(sys.argv)

    def task(config: DictConfig) -> Outcome:
        sys.argv = typed  # Hydra has read its own, and Lightning starts further processes from these
        return job(config)

    # Hydra refuses a flag such as -m between two overrides, so the overrides go last.
    sys.argv = [typed[0], *sorted(arguments, key=lambda word: "=" in word or word.startswith("~"))]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then leaves errors to us
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with plain_config_errors():
        hydra.main("pkg://lexigraph.conf", "config", version_base="1.3")(task)()
