"""One network trained by Lightning's Trainer."""

from pickle import UnpicklingError
from typing import Any

import torch

from lexigraph.core.console import log, progress
from lexigraph.core.errors import UserError
from lexigraph.core.runtime import Epoch, Runtime, Supervision
from lexigraph.core.storage.archive import fingerprint
from lexigraph.models.base import Network
from lexigraph.ops.precision import mixed
from lexigraph.stages import Inputs
from lexigraph.training.arguments import loop_settings
from lexigraph.training.callbacks import Checkpointer, EpochMonitor, MetricPublisher
from lexigraph.training.datamodule import RowsDataModule
from lexigraph.training.losses import Loss
from lexigraph.training.module import NetworkModule
from lexigraph.training.optimizers import Optimizer
from lexigraph.training.options import trainer_options
from lexigraph.training.trainer import (
    make_trainer,
    plain_lightning_errors,
    quiet_lightning,
    restoring_torch_flags,
)


def fit_network(
    network: Network,
    loss: Loss,
    optimizer: Optimizer,
    inputs: Inputs,
    supervision: Supervision,
    runtime: Runtime,
) -> int:
    """Trains in place, and returns the epoch whose weights it has."""
    with restoring_torch_flags():
        if runtime.trainer.get("deterministic"):  # the Trainer would say so too late
            torch.set_deterministic_debug_mode("warn")
        network.prepare(inputs, supervision.train)
    asked = runtime.trainer.get("precision", "auto")
    bfloat16 = mixed(asked, network.device) and not (optimizer.searches and asked == "auto")
    options: dict[str, Any] = trainer_options(runtime) | {
        "max_epochs": optimizer.max_epochs,
        "precision": "bf16-mixed" if bfloat16 else "32-true",
    }
    keys = loop_settings(runtime.trainer, runtime.scheduler)
    observed = bool(keys) and runtime.reported

    with (
        restoring_torch_flags(),
        quiet_lightning(verbose=observed),
        progress(None, "Training", total=optimizer.max_epochs, unit=" epochs") as bar,
    ):
        if options["enable_progress_bar"]:
            bar.close()

        def report(epoch: Epoch) -> None:
            bar.set_postfix({name: value for name, value in epoch.items() if "/" in name}, refresh=False)
            bar.update()
            runtime.on_epoch(epoch)

        monitor = EpochMonitor(optimizer, report)
        needs_metrics = any(options.get(name) for name in ("callbacks", "logger", "enable_progress_bar"))
        publisher = [MetricPublisher()] if needs_metrics or runtime.scheduler else []
        options["callbacks"] = [*publisher, monitor, *options["callbacks"]]
        resume_from = None
        if runtime.checkpoints and not options.get("barebones"):
            # A run can train several networks: its model, a fallback, and both again in a refit.
            path = runtime.checkpoints / f"{fingerprint([network.settings(), supervision.train])}.ckpt"
            options["callbacks"].append(Checkpointer(path, runtime.checkpoint_seconds))
            options["enable_checkpointing"] = True
            if path.exists():
                log.info("Going on from the last checkpoint.")
                resume_from = path
        trainer = make_trainer(options)
        module = NetworkModule(network, loss, optimizer, supervision, runtime)
        data = RowsDataModule(network, inputs, supervision, optimizer.batch_size)
        try:
            with plain_lightning_errors(keys):
                trainer.fit(module, datamodule=data, ckpt_path=resume_from, weights_only=True)
        except SystemExit:  # Lightning's answer to Ctrl-C
            raise KeyboardInterrupt from None
        except UnpicklingError:
            if resume_from is None:
                raise
            raise UserError(
                f"Cannot resume from {resume_from}: it is damaged, or a callback's or scheduler's state "
                "holds more than tensors and plain values. Delete it to start afresh."
            ) from None
    if runtime.reported and runtime.scheduler:
        runtime.learning_rates[:] = [epoch["lr"] for epoch in monitor.history]
    network.zero_grad()
    return monitor.kept_epoch
