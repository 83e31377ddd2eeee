"""The circumstances of a fit: things that matter while it runs and are not part of the model."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.storage.cache import Cache
from lexigraph.core.task import Task

Epoch = dict[str, float]  # epoch, seconds, train/loss, val/loss if it validated, lr if scheduled
IMPORTS = "imports"  # a stage that does not count towards those around it


@dataclass(frozen=True)
class Supervision:
    """The labels that a learner may see."""

    task: Task
    labels: csr_array  # rows × classes; empty outside `train` and `val`
    train: np.ndarray
    val: np.ndarray  # none when refitting

    @cached_property
    def targets(self) -> np.ndarray:
        """The labels as a network's loss takes them."""
        return self.task.targets(self.labels)


@dataclass(frozen=True)
class Runtime:
    seed: int = 0
    trainer: dict[str, Any] = field(default_factory=dict)  # arguments of Lightning's Trainer
    scheduler: dict[str, Any] | None = None  # of the learning rate: a `_target_` and its arguments
    cache: Cache = field(default_factory=Cache)
    on_epoch: Callable[[Epoch], None] = lambda epoch: None
    reported: bool = True  # whether the user's loggers and monitoring callbacks see this fit
    lightning_folder: Path | None = None  # the default place for their files
    checkpoints: Path | None = None  # a folder of this run's own
    checkpoint_seconds: float = 60
    seconds: dict[str, float] = field(default_factory=dict)
    learning_rates: list[float] = field(default_factory=list)  # of each reported epoch, for a refit

    def unreported(self) -> "Runtime":
        """For a fit whose epochs are not the run's learning curve."""
        return replace(self, on_epoch=lambda epoch: None, reported=False)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = self._clock()
        yield
        self.seconds[stage] = self.seconds.get(stage, 0) + self._clock() - start

    def _clock(self) -> float:
        return time.perf_counter() - self.seconds.get(IMPORTS, 0)
