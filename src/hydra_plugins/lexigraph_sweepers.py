"""lexigraph's sweepers. Hydra accepts them from this namespace only, and imports it in every application."""

from collections.abc import Sequence
from typing import Any

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper


class _Sweeper(BasicSweeper):
    def setup(self, **context: Any) -> None:
        from lexigraph.experiments.config import credentials
        from lexigraph.experiments.config.compose import override
        from lexigraph.experiments.sweeps.launching import surviving

        config = context["config"]
        if credentials.take_from_config(config):  # each job reads the YAML files again, with these overrides
            config.hydra.overrides.hydra.append(override("tracking.uri", config.tracking.uri))
        super().setup(**context)
        self.launcher = surviving(self.launcher)


class Grid(_Sweeper):
    """Hydra's own sweep, with a parent run in MLflow and a report at its end."""

    def sweep(self, arguments: list[str]) -> Any:
        from lexigraph.experiments.sweeps.sweep import sweeping

        with sweeping(self.config) as outcomes:
            batches = super().sweep(arguments)
            outcomes += [job.return_value for batch in batches for job in batch]
        return batches

    def validate_batch_is_legal(self, batch: Sequence[Sequence[str]]) -> None:
        """Composing is slow, and only options and keys can make it fail, so values are not told apart."""
        assert self.hydra_context is not None
        groups = self.hydra_context.config_loader.list_groups("")

        def shape(override: str) -> str:
            key = override.partition("=")[0]
            return override if key.lstrip("+~").partition("@")[0] in groups else key

        super().validate_batch_is_legal(list({tuple(map(shape, job)): job for job in batch}.values()))


class Search(_Sweeper):
    """Optuna picks the jobs."""

    def __init__(self, max_batch_size: int | None, params: dict[str, str], trials: int, metric: str) -> None:
        super().__init__(max_batch_size, params)
        self.trials, self.metric = trials, metric

    def sweep(self, arguments: list[str]) -> None:
        from lexigraph.experiments.sweeps.search import search

        search(self, arguments)
