"""Gives a peer the same data, split and (where it asks) stages as lexigraph has."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from lexigraph.experiments.config import wiring
from lexigraph.experiments.config.compose import compose_settings
from lexigraph.experiments.splits import split_corpus
from lexigraph.stages import Documents


class Job:
    def __init__(self, overrides: list[str]) -> None:
        self.settings = compose_settings(overrides)
        self.dataset = wiring.dataset(self.settings)
        self.device = "cpu" if self.settings.trainer["accelerator"] == "cpu" else "cuda"

    @cached_property
    def corpus(self) -> Any:
        self.dataset.files()
        return self.dataset.read()

    @cached_property
    def targets(self) -> np.ndarray:
        return np.unique(self.corpus.labels, return_inverse=True)[1]

    @cached_property
    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        split = split_corpus(self.corpus, self.settings.split.shares, self.settings.seed)
        return split.rows("train"), split.rows("val")

    @cached_property
    def documents(self) -> Documents:
        tokens = wiring.pipeline(self.settings).text.fit(self.corpus.texts)
        return Documents(self.corpus, tokens, int(self.targets.max()) + 1)

    def stage(self, name: str) -> Any:
        stage = getattr(wiring.pipeline(self.settings), name)
        return stage and stage.fit_cached(self.documents, wiring.runtime(self.settings).cache)


def job(arguments: list[str] | None = None) -> Job:
    return Job([argument for argument in arguments or sys.argv[1:] if "=" in argument])


def fit(epoch: Callable[[], tuple[float, float]], max_epochs: int, patience: int | None) -> None:
    """Runs `epoch`, which gives the validation loss and accuracy, and reports the best one's accuracy."""
    history, seconds = [], []
    for number in range(max_epochs):
        start = time.perf_counter()
        history.append(epoch())
        seconds.append(time.perf_counter() - start)
        if patience and number - history.index(min(history)) >= patience:
            break
    report(min(history)[1], statistics.median(seconds))


def report(accuracy: float, epoch_seconds: float = 0) -> None:
    print(json.dumps({"val/accuracy": accuracy, "time/epoch": epoch_seconds}))
