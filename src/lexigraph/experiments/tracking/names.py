"""A run's name. What tells it from its neighbours comes first, since a dashboard cuts it off."""

from collections.abc import Sequence

from lexigraph.experiments.config.settings import is_location_key

SHORT_DATASET = 12  # characters. A longer name would hide the seed and the settings, so it follows them

_NAMED = ("model", "dataset", "seed")


def override_key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def result_overrides(overrides: Sequence[str]) -> list[str]:
    """The overrides that can change a result."""
    return [item for item in overrides if not is_location_key(override_key(item))]


def run_name(model: str, dataset: str, seed: object, overrides: Sequence[str], swept: Sequence[str]) -> str:
    """Such as `stgcn on r8, seed 0, loss=focal` or, in a sweep of rates, `stgcn, lr=0.1, seed 0, on r8`."""
    changes = {key: item for item in result_overrides(overrides) if (key := override_key(item)) not in _NAMED}
    varied = [key for key in changes if key in swept]
    short = {key: key.rpartition(".")[2] for key in varied}
    if len(set(short.values())) == len(varied):
        changes |= {key: f"{short[key]}={changes[key].partition('=')[2]}" for key in varied}
    parts = {"seed": f"seed {seed}", **changes, "dataset": f"on {dataset}"}
    if not varied and len(dataset) <= SHORT_DATASET:
        model = f"{model} {parts.pop('dataset')}"
    leading = {*swept, "dataset"} if "dataset.path" in swept else set(swept)
    order = sorted(parts, key=lambda key: (key not in leading, key.startswith("dataset"), key != "dataset"))
    return ", ".join([model, *map(parts.__getitem__, order)])[:250]
