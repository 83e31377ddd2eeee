"""Whether one group's lead over another exceeds the noise of seeds and of a finite set of scored rows."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from lexigraph.corpus import NO_LABEL
from lexigraph.reporting.classes import label_sets
from lexigraph.reporting.report.grouping import Group
from lexigraph.reporting.report.run import Run

QUANTILE = 0.975  # of a two-sided 95% interval

RULE = (
    "A lead is clear if it exceeds the noise, the root of the summed squares of two 95% margins. Seeds: a t "
    "interval of the difference, paired if both have the same seeds, else Welch's. Rows: the sampling error "
    "of the difference on the scored rows of one run each, paired row by row. With one seed, a lead can be "
    "within the noise but never clear. There is no correction for picking the best of many."
)


@dataclass
class Lead:
    size: float
    seed_margin: float | None  # None if either side has one seed
    row_margin: float

    @classmethod
    def between(cls, best: Group, second: Group) -> "Lead":
        row_margin = _row_margin(*paired_runs(best, second))
        return cls(best.mean - second.mean, _seed_margin(best, second), row_margin)

    @property
    def noise(self) -> float:
        return math.hypot(self.seed_margin or 0, self.row_margin)

    @property
    def verdict(self) -> str:
        if self.size <= self.noise:
            return "within the noise"
        return "no verdict from one seed" if self.seed_margin is None else "a clear lead"


def paired_runs(best: Group, second: Group) -> tuple[Run, Run]:
    """A run of each: of one seed, and so on the same rows, if they share a seed."""
    pairs = ((one, other) for one in best.runs for other in second.runs if one.seed == other.seed)
    return next(pairs, (best.first, second.first))


def _seed_margin(best: Group, second: Group) -> float | None:
    samples = [np.array(best.scores), np.array(second.scores)]
    if min(map(len, samples)) < 2:
        return None
    if [run.seed for run in best.runs] == [run.seed for run in second.runs]:
        samples = [samples[0] - samples[1]]  # a seed also picks the split, and its luck cancels
    sizes = np.array([len(sample) for sample in samples])
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes
    if not variances.any():
        return 0.0
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return float(stdtrit(freedom, QUANTILE) * math.sqrt(variances.sum()))


def _row_margin(one: Run, other: Run) -> float:
    if one.rows is not None and other.rows is not None:
        left, right = _influence(one.rows, one.separator), _influence(other.rows, other.separator)
        variance = (left.sub(right, fill_value=0) ** 2).sum()
    else:  # as if unpaired, which is wider
        variance = sum(run.score * (1 - run.score) / run.scored_rows for run in (one, other))
    return float(ndtri(QUANTILE) * math.sqrt(variance))


def _influence(rows: pd.DataFrame, separator: str | None) -> pd.Series:
    """Each row's first-order influence on micro F1. With one label a row: (right - accuracy) / rows."""
    unscored = {NO_LABEL} if separator else set()
    pairs = [(true - unscored, given - unscored) for true, given in label_sets(rows, separator)]
    hits = np.array([2 * len(true & given) for true, given in pairs])
    sizes = np.array([len(true) + len(given) for true, given in pairs])
    total = max(sizes.sum(), 1)
    return pd.Series((hits - sizes * hits.sum() / total) / total, rows.index)
