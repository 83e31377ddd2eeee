"""Settings in, parts out."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.core.startup import importing_later
from lexigraph.datasets.base import Dataset
from lexigraph.experiments.config.compatibility import MismatchError
from lexigraph.experiments.config.settings import Settings, Spec
from lexigraph.parts import build
from lexigraph.training.arguments import loop_settings

if TYPE_CHECKING:  # these import torch, which waits until the dataset's files have been checked
    from lexigraph.core.runtime import Runtime
    from lexigraph.noise.base import Noise
    from lexigraph.pipeline import Pipeline
    from lexigraph.training.optimizers import Optimizer

_DECLARATIONS = ("takes", "gives", "reads_columns", "published")


def _part(spec: Spec, key: str) -> Any:
    def settings_of(spec: Any) -> Any:
        if not isinstance(spec, dict) or "kind" not in spec:
            return spec
        return {name: settings_of(value) for name, value in spec.items() if name not in _DECLARATIONS}

    return build(settings_of(spec), key)


def dataset(settings: Settings) -> Dataset:
    return _part(settings.dataset, "dataset")


def pipeline(settings: Settings) -> "Pipeline":
    from lexigraph.pipeline import Pipeline
    from lexigraph.training.learner import Learner, NetworkLearner

    def learner(model: Spec, loss: Spec, optimizer: Spec, prefix: str) -> Learner:
        part = _part(model, f"{prefix}model")
        if isinstance(part, Learner):
            return part
        return NetworkLearner(
            network=part,
            loss=_part(loss, f"{prefix}loss"),
            optimizer=_part(optimizer, f"{prefix}optimizer"),
        )

    stopping = {"max_epochs": settings.trainer["max_epochs"], "patience": settings.patience}
    main = learner(settings.model, settings.loss, settings.optimizer | stopping, "")
    _check_training_loop(settings, main.optimizer if isinstance(main, NetworkLearner) else None)
    if (spec := dict(settings.fallback))["kind"]:
        second = learner(spec.pop("model"), spec.pop("loss"), spec.pop("optimizer"), "fallback.")
        main = _part(spec | {"main": main, "fallback": second}, "fallback")
    return Pipeline(
        text=_part(settings.text, "text"),
        features=_part(settings.features, "features"),
        graph=_part(settings.graph, "graph"),
        learner=main,
    )


def _check_training_loop(settings: Settings, optimizer: "Optimizer | None") -> None:
    """Refuses, before any work, what the model's training cannot obey. No optimiser means no Lightning."""
    keys, trainer = loop_settings(settings.trainer, settings.scheduler), settings.trainer
    if optimizer is None:
        model = f"model={settings.choices['model']} does not train with Lightning"
        if keys:
            raise MismatchError(f"{model}. Leave out {', '.join(keys)}, or choose a network, such as stgcn.")
        if trainer["max_epochs"] != settings.optimizer["max_epochs"]:
            log.warning("%s, so trainer.max_epochs does not affect it.", model)
        return
    for name, neutral in {"gradient_clip_val": 0, "accumulate_grad_batches": 1}.items():
        if optimizer.searches and (trainer.get(name) or neutral) != neutral:
            raise MismatchError(
                f"trainer.{name} cannot work with L-BFGS, whose line search needs each batch's exact "
                "gradient. Leave it out, or set optimizer=adam."
            )
    if settings.scheduler and optimizer.warmup is not None:
        raise MismatchError("scheduler and optimizer.warmup both set the rate. Add optimizer.warmup=null.")
    if keys:
        with importing_later():
            from lexigraph.training.options import check_options

        check_options(optimizer, runtime(settings))


def noise(settings: Settings) -> "Noise | None":
    noise = _part(settings.noise, "noise")
    if noise and not noise.levels:
        raise UserError(f"noise.{noise.level_setting} is an empty list. Give at least one level.")
    if noise and noise.when == "always" and len(noise.levels) > 1:
        raise UserError(
            "With noise.when=always each level needs its own fit. "
            f"Sweep them: -m noise.{noise.level_setting}=0,0.1"
        )
    return noise


def runtime(settings: Settings) -> "Runtime":
    from lexigraph.core.runtime import Runtime
    from lexigraph.core.storage.cache import Cache

    folder = Path(settings.cache_dir).expanduser() if settings.cache_dir else None
    return Runtime(
        seed=settings.seed,
        trainer=settings.trainer,
        scheduler=settings.scheduler,
        cache=Cache(folder),
        checkpoint_seconds=settings.checkpoint_seconds,
    )
