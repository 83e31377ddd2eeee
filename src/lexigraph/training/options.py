"""`trainer.*` as Lightning takes it, with the callbacks, loggers and profiler built afresh for each fit."""

from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import callbacks
from pytorch_lightning.loggers import Logger
from pytorch_lightning.profilers import Profiler

from lexigraph.core.console import log
from lexigraph.core.runtime import Runtime
from lexigraph.training.arguments import OBSERVING
from lexigraph.training.optimizers import Optimizer
from lexigraph.training.schedulers import user_scheduler
from lexigraph.training.targets import instantiate, target_class
from lexigraph.training.trainer import make_trainer, restoring_torch_flags

# These change what is learned, so a refit needs them too. Another callback says so by `in_refit = True`.
_IN_REFIT = (
    callbacks.BaseFinetuning,
    callbacks.GradientAccumulationScheduler,
    callbacks.ModelPruning,
    callbacks.StochasticWeightAveraging,
    callbacks.WeightAveraging,
)


def trainer_options(runtime: Runtime) -> dict[str, Any]:
    options = {
        name: value
        for name, value in runtime.trainer.items()
        if (value is not None or name == "check_val_every_n_epoch")  # whose null is not its default
        and (runtime.reported or name not in OBSERVING)
    }
    root = options.setdefault("default_root_dir", str(runtime.lightning_folder or Path.cwd()))
    if isinstance(options.get("logger"), dict | list):
        options["logger"] = [
            instantiate(spec, Logger, "trainer.logger", save_dir=root) for spec in _listed(options["logger"])
        ]
    if isinstance(options.get("profiler"), dict):
        options["profiler"] = instantiate(options["profiler"], Profiler, "trainer.profiler")
    made = options["callbacks"] = _callbacks(_listed(options.get("callbacks", [])), runtime.reported)

    def has(kind: type) -> bool:
        return any(isinstance(callback, kind) for callback in made)

    options.setdefault("enable_progress_bar", has(callbacks.ProgressBar))
    if options.setdefault("enable_checkpointing", has(callbacks.Checkpoint)) and not has(
        callbacks.Checkpoint
    ):
        made.append(callbacks.ModelCheckpoint())  # Lightning would take the run's own for the user's
    return options


def check_options(optimizer: Optimizer, runtime: Runtime) -> None:
    """Builds everything once, so that a mistake shows before the features are made."""
    with restoring_torch_flags():
        make_trainer(trainer_options(runtime) | {"precision": "32-true"})
    if runtime.scheduler:
        stand_in = torch.nn.ParameterList([torch.zeros(1)])
        user_scheduler(optimizer.create(stand_in), runtime, optimizer.max_epochs, optimizer.max_epochs)


def _callbacks(specs: list[Any], reported: bool) -> list[callbacks.Callback]:
    made = []
    for spec in specs:
        cls = target_class(spec, callbacks.Callback, "trainer.callbacks")
        if reported or getattr(cls, "in_refit", issubclass(cls, _IN_REFIT)):
            made.append(instantiate(spec, cls, "trainer.callbacks"))
        else:
            log.info("The refit has no validation rows, and runs without %s.", cls.__name__)
    return made


def _listed(value: Any) -> list[Any]:
    """One spec, a list of them, or a mapping of names to them."""
    if not isinstance(value, dict):
        return value
    named = all(isinstance(spec, dict | None) for spec in value.values())
    return [spec for spec in value.values() if spec is not None] if named else [value]
