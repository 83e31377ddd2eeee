"""A finished run, as the report reads it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from lexigraph.corpus import PATH_SEPARATOR
from lexigraph.reporting import run_folder
from lexigraph.reporting.classes import class_sizes
from lexigraph.reporting.report.scored import Scored
from lexigraph.reporting.report.settings import settings_of
from lexigraph.reporting.rows import read_link_counts, read_predictions, read_texts, scored_rows
from lexigraph.reporting.run_folder import Record

Content = TypeVar("Content")

SPLIT_NAMES = {"test": "test", "val": "validation"}
NOISE_LEVEL_KEYS = ("noise.sigma", "noise.rate")


@dataclass(eq=False)
class Run:
    folder: Path
    record: Record
    metrics: dict[str, float]
    damage: list[str] = field(default_factory=list)  # found as its other files are read

    def __post_init__(self) -> None:
        """Reads all that the report relies on, so that a damaged record fails here and not later."""
        config, data = self.record.config, self.record.data
        self.model, self.seed = self.record.choices["model"], int(config["seed"])
        self.settings = settings_of(self.record, self.folder)
        self.fingerprint, self.synthetic = str(data["fingerprint"]), bool(data["synthetic"])
        self.separator: str | None = data.get("label_separator")
        self.published: dict[str, Any] = dict(config["dataset"].get("published") or {})
        self.split = "test" if config["score_test"] and "test/accuracy" in self.metrics else "val"
        self.scored_rows = int(data[self.split])
        self.metric = "micro_f1" if self.separator else "accuracy"
        self.key = f"{self.split}/{self.metric}"
        self.score, self.validation = (self.metrics[f"{name}/{self.metric}"] for name in (self.split, "val"))
        if not math.isfinite(self.score + self.validation):
            raise ValueError("its score is not a number")

    @property
    def measure(self) -> str:
        return f"{SPLIT_NAMES[self.split]} {'micro F1' if self.separator else 'accuracy'}"

    @cached_property
    def noise(self) -> dict[str, Any]:
        """Empty for a clean run."""
        noised = self.settings.get("noise.kind")
        return {key: value for key, value in self.settings.items() if noised and key.startswith("noise.")}

    @property
    def noise_level(self) -> float:
        """The level that `metrics` and `predictions` were taken at: the first."""
        level = next((self.noise[key] for key in NOISE_LEVEL_KEYS if key in self.noise), 0)
        return level[0] if isinstance(level, list) else level

    @cached_property
    def rows(self) -> pd.DataFrame | None:
        """The rows behind `score`, indexed by place in the dataset, with `class_size` and any `links`."""
        predictions = self._guarded(run_folder.PREDICTIONS, lambda: read_predictions(self.folder))
        if predictions is None:
            return None
        rows = scored_rows(predictions, self.split, self.separator)
        if len(rows) != self.scored_rows:
            self.damage.append(f"{run_folder.PREDICTIONS} lacks the rows that {run_folder.RECORD} counts")
            return None
        training = predictions["label"][predictions["split"] == "train"]
        rows["class_size"] = class_sizes(rows["label"].tolist(), training.tolist(), self.separator)
        if links := self._guarded(run_folder.LINK_COUNTS, lambda: read_link_counts(self.folder)):
            rows["links"] = rows["id"].map(links)
        return rows

    @cached_property
    def texts(self) -> dict[str, str]:
        return self._guarded(run_folder.TEXTS, lambda: read_texts(self.folder)) or {}

    def scored(self, model: str, dataset: str, texts: bool) -> Scored | None:
        if (rows := self.rows) is None:
            return None
        if texts and self.texts:
            rows = rows.assign(text=rows["id"].map(self.texts).fillna(""))
        levels = self.settings.get("dataset.path_separator", PATH_SEPARATOR)
        return Scored(model, dataset, SPLIT_NAMES[self.split], rows, self.separator, levels, self.seed)

    def read(self, name: str, types: Any = "float64", **options: Any) -> pd.DataFrame | None:
        """One of the run's CSV files, or None if it is absent or damaged."""
        return self._guarded(name, lambda: pd.read_csv(self.folder / name, dtype=types, **options))

    def _guarded(self, name: str, read: Callable[[], Content]) -> Content | None:
        try:
            return read()
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            self.damage.append(f"{name} cannot be read: {error}")
            return None
