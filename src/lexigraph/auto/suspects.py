"""Labels that look wrong. `auto` scores labelled rows out of fold, so it can dispute their labels."""

import numpy as np

from lexigraph.stages import Results


def suspects(results: Results) -> dict[str, np.ndarray]:
    """The labelled rows, by how much likelier the prediction is than the label."""
    rows = results.predictions
    order = np.lexsort((-rows["log_loss"], -rows["log_ratio"]))  # rows that agree tie at a ratio of 0
    return {name: rows[name][order] for name in ("id", "label", "predicted", "confidence")}
