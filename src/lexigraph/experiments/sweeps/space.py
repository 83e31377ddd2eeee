"""A search space, written in Hydra's sweep grammar."""

from dataclasses import dataclass

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution


@dataclass(frozen=True)
class Space:
    searched: dict[str, BaseDistribution]
    fixed: list[str]

    @classmethod
    def of(cls, overrides: list[str]) -> "Space":
        """`interval(a,b)`, `tag(log,interval(a,b))` and lists of choices are searched. The last word wins."""
        latest = {
            item.get_key_element(): item for item in OverridesParser.create().parse_overrides(overrides)
        }
        return cls(
            {key: _distribution(item) for key, item in latest.items() if item.is_sweep_override()},
            [str(item.input_line) for item in latest.values() if not item.is_sweep_override()],
        )


def _distribution(override: Override) -> BaseDistribution:
    sweep = override.value()
    if isinstance(sweep, IntervalSweep):
        return FloatDistribution(sweep.start or 0, sweep.end or 0, log="log" in sweep.tags)
    return CategoricalDistribution(list(override.sweep_string_iterator()))


def as_overrides(point: dict[str, float | str]) -> dict[str, str]:
    """Three digits are enough, and keep names short."""
    return {key: f"{value:.3g}" if isinstance(value, float) else value for key, value in point.items()}
