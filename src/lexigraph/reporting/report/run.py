"""A finished run, as the report reads it."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from lexigraph.reporting import run_folder
from lexigraph.reporting.report.settings import settings_of
from lexigraph.reporting.run_folder import Record
from lexigraph.tables.formulas import unguard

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
    def predictions(self) -> dict[str, pd.DataFrame]:
        """By split, indexed by place in the dataset. Test rows are here only if the run scored them."""
        columns = dict.fromkeys(("split", "label", "predicted"), str) | {"confidence": "float64"}
        table = self.read(run_folder.PREDICTIONS, columns, usecols=list(columns), keep_default_na=False)
        if table is None:
            return {}
        for name in ("label", "predicted"):
            table[name] = table[name].astype("category").map(unguard)
        splits = {name: table[table["split"] == name] for name in ("val", self.split)}
        if any(len(rows) != self.record.data.get(name) for name, rows in splits.items()):
            self.damage.append(f"{run_folder.PREDICTIONS} lacks the rows that {run_folder.RECORD} counts")
            return {}
        return splits

    def read(self, name: str, types: Any = "float64", **options: Any) -> pd.DataFrame | None:
        """One of the run's CSV files, or None if it is absent or damaged."""
        try:
            return pd.read_csv(self.folder / name, dtype=types, **options)
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            self.damage.append(f"{name} cannot be read: {error}")
            return None
