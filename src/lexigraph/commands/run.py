"""`lexigraph run`: the Hydra application."""

import os
import sys
import time
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from lexigraph.config import wiring
from lexigraph.config.compose import plain_config_errors
from lexigraph.config.settings import picked, read_settings
from lexigraph.console import log
from lexigraph.errors import UserError
from lexigraph.reporting import memory, run_folder
from lexigraph.reporting.run_folder import Record

_PLACES = ("dataset.path", "dataset.edges", "dataset.interactions", "data_dir", "cache_dir", "tracking.")


def run(arguments: list[str]) -> None:
    sys.argv[1:] = arguments
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then leaves errors to us
    with plain_config_errors():
        hydra.main("pkg://lexigraph.conf", "config", version_base="1.3")(job)()


def job(config: DictConfig) -> dict[str, float]:
    started, context = time.perf_counter(), HydraConfig.get()
    folder = Path(context.runtime.output_dir)
    record = Record("", picked(context.runtime.choices), list(context.overrides.task))
    record.name = _name(record, record.choices["dataset"], config)
    memory.reset_peak()
    try:
        settings = read_settings(config, context.runtime.choices)
        record.config = dict(OmegaConf.to_container(config, resolve=True))  # type: ignore[arg-type]
        record.dataset = settings.dataset_name
        record.name = _name(record, record.dataset, config)
        dataset = wiring.dataset(settings)
        _keep_clear_of(dataset.files(), folder)

        from lexigraph.experiment import Experiment  # the slow imports, now that options and files are sound

        return Experiment(settings, dataset, folder, record).run(started)
    except BaseException as error:
        if not (folder / run_folder.METRICS).exists():  # a whole run's record stays as it is
            record.error = str(error) or type(error).__name__
            record.write(folder, "failed" if isinstance(error, Exception) else "killed")
        if context.mode == RunMode.RUN and isinstance(error, UserError | OSError):
            sys.exit(f"error: {error}")  # raised, it would get a preamble from Hydra
        if isinstance(error, Exception):
            log.error("%s failed: %s\n", record.name, error)  # Hydra raises only a sweep's first error
        raise


def _name(record: Record, dataset: str, config: DictConfig) -> str:
    """Such as `stgcn on r8, seed 0, loss=focal`: what tells this run from its neighbours in a dashboard."""
    unnamed = ("model=", "dataset=", "seed=", "experiment=", *_PLACES)
    changes = [override for override in record.overrides if not override.startswith(unnamed)]
    return ", ".join([f"{record.choices['model']} on {dataset}", f"seed {config.seed}", *changes])[:250]


def _keep_clear_of(inputs: list[Path], folder: Path) -> None:
    outputs = {(folder / name).resolve() for name in run_folder.RESULTS}
    for path in inputs:
        if path.resolve() in outputs:
            raise UserError(f"The run would overwrite its input {path}. Choose another hydra.run.dir.")
