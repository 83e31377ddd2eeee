"""The 95% interval of a share of rows."""

from typing import Any

import numpy as np
from scipy.special import ndtri


def wilson(share: Any, rows: Any) -> tuple[Any, Any]:
    """For numbers or arrays."""
    weight = ndtri(0.975) ** 2 / rows
    margin = np.sqrt(weight * share * (1 - share) + weight**2 / 4)
    low, high = ((share + weight / 2 + side * margin) / (1 + weight) for side in (-1, 1))
    return np.clip(low, 0, share), np.clip(high, share, 1)
