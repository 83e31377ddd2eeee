"""One network trained by Lightning's Trainer."""

from typing import Any

from lexigraph.core.console import log, progress
from lexigraph.core.runtime import Epoch, Runtime, Supervision
from lexigraph.core.storage.archive import fingerprint
from lexigraph.models.base import Network
from lexigraph.ops.precision import mixed
from lexigraph.stages import Inputs
from lexigraph.training.callbacks import Checkpointer, EpochMonitor
from lexigraph.training.datamodule import RowsDataModule
from lexigraph.training.losses import Loss
from lexigraph.training.module import NetworkModule
from lexigraph.training.optimizers import Optimizer
from lexigraph.training.trainer import make_trainer, quiet_lightning


def fit_network(
    network: Network,
    loss: Loss,
    optimizer: Optimizer,
    inputs: Inputs,
    supervision: Supervision,
    runtime: Runtime,
) -> int:
    """Trains in place, and returns the epoch whose weights it has."""
    network.prepare(inputs, supervision.train)
    asked = runtime.trainer.get("precision", "auto")
    bfloat16 = mixed(asked, network.device) and not (optimizer.searches and asked == "auto")
    options = runtime.trainer | {
        "max_epochs": optimizer.max_epochs,
        "precision": "bf16-mixed" if bfloat16 else "32-true",
    }

    with quiet_lightning(), progress(None, "Training", total=optimizer.max_epochs, unit=" epochs") as bar:

        def report(epoch: Epoch) -> None:
            bar.set_postfix({name: value for name, value in epoch.items() if "/" in name}, refresh=False)
            bar.update()
            runtime.on_epoch(epoch)

        monitor = EpochMonitor(optimizer, report)
        callbacks: list[Any] = [monitor]
        resume_from = None
        if runtime.checkpoints:
            # A run can train several networks: its model, a fallback, and both again in a refit.
            path = runtime.checkpoints / f"{fingerprint([network.settings(), supervision.train])}.ckpt"
            callbacks.append(Checkpointer(path, runtime.checkpoint_seconds))
            if path.exists():
                log.info("Going on from the last checkpoint.")
                resume_from = path
        trainer = make_trainer(options | {"callbacks": callbacks})
        module = NetworkModule(network, loss, optimizer, supervision, runtime.seed)
        data = RowsDataModule(network, inputs, supervision, optimizer.batch_size)
        try:
            trainer.fit(module, datamodule=data, ckpt_path=resume_from, weights_only=True)
        except SystemExit:  # Lightning's answer to Ctrl-C
            raise KeyboardInterrupt from None
    network.zero_grad()
    return monitor.kept_epoch
