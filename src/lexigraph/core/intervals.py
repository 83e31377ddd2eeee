"""95% intervals of scores. Copies and groups are drawn whole, since they rise and fall together."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.metrics import f1_scores, overlaps

Z = 1.96
RESAMPLES = 100


def wilson(share: np.ndarray | float, rows: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    centre, spread = share + Z**2 / (2 * rows), Z * np.sqrt((share * (1 - share) + Z**2 / (4 * rows)) / rows)
    low, high = ((centre + side * spread) / (1 + Z**2 / rows) for side in (-1, 1))
    return np.clip(low, 0, share), np.clip(high, share, 1)


def mean_interval(values: np.ndarray, units: np.ndarray) -> tuple[float, float]:
    """For values from 0 to 1. `units` numbers each row's copies or group, from 0."""
    mean = float(values.mean(dtype=np.float64))
    return _around(mean, float(np.square(np.bincount(units, values - mean)).sum()) / len(values) ** 2, units)


def f1_intervals(
    labels: Sequence[str], predicted: Sequence[str], separator: str | None, units: np.ndarray
) -> dict[str, tuple[float, float]]:
    """Their spread comes from a Poisson bootstrap."""
    members = csr_array((np.ones(len(units), np.float32), (units, np.arange(len(units)))))
    hits, sizes = (members @ counts for counts in overlaps(labels, predicted, separator))
    random = np.random.default_rng(0)
    draws = (random.poisson(1, members.shape[0]).astype(np.float32) for _ in range(RESAMPLES))
    drawn = [f1_scores(weights @ hits, weights @ sizes) for weights in draws if weights.any()]
    return {
        name: _around(score, float(np.var([each[name] for each in drawn])), units)
        for name, score in f1_scores(hits.sum(0), sizes.sum(0)).items()
    }


def _around(share: float, variance: float, units: np.ndarray) -> tuple[float, float]:
    """Wilson's interval for as many rows as would have this variance. It is never a single point."""
    rows = share * (1 - share) / variance if variance > 1e-12 and 0 < share < 1 else units.max() + 1
    low, high = wilson(share, rows)
    return float(low), float(high)
