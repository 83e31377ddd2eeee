"""The arguments of Lightning's Trainer: the values that each takes, or why it is refused.

Nothing here imports Lightning, which takes seconds.
"""

import dataclasses
import difflib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from lexigraph.core.errors import UserError
from lexigraph.parts import Count, Natural, NonNegative, Positive, checked

if TYPE_CHECKING:  # it imports torch
    from lexigraph.core.runtime import Runtime

_Target = dict[str, Any]  # a class's `_target_`, and its arguments
_Duration = str | dict[str, float]

PLACEMENT = ("accelerator", "devices", "num_nodes", "strategy")
PRECISIONS = ("auto", "32-true", "32", "bf16-mixed")

_REQUIRED = {
    "accelerator": str,
    "devices": int | str | list[int],
    "precision": str | int,
    "max_epochs": Count,
}
_OPTIONAL: dict[str, Any] = {
    "num_nodes": Count,
    "strategy": str | _Target,
    "sync_batchnorm": bool,
    "deterministic": bool | Literal["warn"],
    "benchmark": bool,
    "barebones": bool,
    "detect_anomaly": bool,
    "fast_dev_run": bool | Natural,
    "min_epochs": Natural,
    "min_steps": Natural,
    "max_steps": int,
    "max_time": _Duration,
    "limit_train_batches": Count | Positive,
    "accumulate_grad_batches": Count,
    "gradient_clip_val": NonNegative,
    "gradient_clip_algorithm": Literal["norm", "value"],
    "reload_dataloaders_every_n_epochs": Natural,
    "callbacks": list[_Target] | _Target,
}
# These are about validating or reporting, and a refit does neither.
OBSERVING: dict[str, Any] = {
    "limit_val_batches": Natural | NonNegative,
    "val_check_interval": Count | Positive | _Duration,
    "check_val_every_n_epoch": Count,
    "num_sanity_val_steps": int,
    "logger": bool | list[_Target] | _Target,
    "log_every_n_steps": Natural,
    "enable_autolog_hparams": bool,
    "enable_checkpointing": bool,
    "enable_progress_bar": bool,
    "enable_model_summary": bool,
    "profiler": str | _Target,
    "default_root_dir": str,
}
_SCORED_OUTSIDE = "rows are scored and predicted outside Lightning, all of them and without gradients"
REFUSED = {
    "limit_test_batches": _SCORED_OUTSIDE,
    "limit_predict_batches": _SCORED_OUTSIDE,
    "inference_mode": _SCORED_OUTSIDE,
    "overfit_batches": "batches are drawn anew each epoch (trainer.limit_train_batches limits their number)",
    "use_distributed_sampler": "each batch is already shared out among the processes",
    "plugins": "the run itself sets the precision, finds the cluster and writes its checkpoints",
    "model_registry": "models are logged to MLflow, at tracking.uri",
}
ACCEPTED = _REQUIRED | _OPTIONAL | OBSERVING

_EXAMPLES = {
    "trainer.callbacks": "pytorch_lightning.callbacks.ModelCheckpoint",
    "trainer.logger": "pytorch_lightning.loggers.CSVLogger",
    "scheduler": "torch.optim.lr_scheduler.CosineAnnealingLR",
}

# A fallback has an optimiser of its own, so it shares little but the hardware.
_FOR_FALLBACKS = (*PLACEMENT, "precision", "deterministic", "benchmark", "fast_dev_run")


def check_not_a_bare_name(key: str, value: Any) -> None:
    """For a setting that takes objects, each as a mapping with a `_target_`."""
    if any(isinstance(item, str) for item in (value if isinstance(value, list) else [value])):
        raise UserError(
            f"{key}={value} is not allowed: a class needs a _target_, with its import path. "
            f"For example: '{key}={{_target_:{_EXAMPLES[key]}}}'"
        )


def check_arguments(options: Mapping[str, Any]) -> None:
    for name in ("callbacks", "logger"):
        check_not_a_bare_name(f"trainer.{name}", options.get(name))
    if isinstance(time := options.get("max_time"), int | float):
        raise UserError(f"trainer.max_time={time} has no unit. Write '+trainer.max_time={{seconds:{time}}}'.")
    for name, value in (dict.fromkeys(_REQUIRED) | dict(options)).items():
        if name in REFUSED:
            if _is_set(value):
                raise UserError(f"trainer.{name} is not supported: {REFUSED[name]}. Leave it out.")
        elif name not in ACCEPTED:
            close = difflib.get_close_matches(name, [*ACCEPTED], 1)
            mend = f"Did you mean trainer.{close[0]}?" if close else "Leave it out."
            raise UserError(f"trainer.{name} is not an argument of Lightning's Trainer. {mend}")
        elif value is not None or name in _REQUIRED:
            checked(value, ACCEPTED[name], f"trainer.{name}")
    if options.get("max_steps") == 0:
        raise UserError("trainer.max_steps=0 would leave the model untrained. Allow at least one step.")
    if str(precision := options["precision"]) not in PRECISIONS:
        raise UserError(
            f"trainer.precision={precision} is not allowed: choose from {', '.join(PRECISIONS)}. "
            "Weights stay in float32, and the sparse products have no float16."
        )


def loop_settings(options: Mapping[str, Any], scheduler: Mapping[str, Any] | None) -> list[str]:
    """The keys that were set and that only Lightning's training loop can obey."""
    names = [name for name, value in options.items() if _is_set(value)]
    keys = [f"trainer.{name}" for name in names if name not in (*_REQUIRED, *PLACEMENT)]
    return keys + ["scheduler"] * bool(scheduler)


def for_fallback(runtime: "Runtime") -> "Runtime":
    options = {name: value for name, value in runtime.trainer.items() if name in _FOR_FALLBACKS}
    return dataclasses.replace(runtime.unreported(), trainer=options, scheduler=None)


def _is_set(value: Any) -> bool:
    return value is not None and value is not False and value != []
