"""lexigraph's sweepers. Hydra accepts them from this namespace only, and imports it in every application."""

from typing import Any

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper


class Grid(BasicSweeper):
    """Hydra's own sweep, with a parent run in MLflow and a report at its end."""

    def sweep(self, arguments: list[str]) -> Any:
        from lexigraph.sweeps.sweep import sweeping

        with sweeping(self.config) as outcomes:
            batches = super().sweep(arguments)
            outcomes += [job.return_value for batch in batches for job in batch]
        return batches


class Search(BasicSweeper):
    """Optuna picks the jobs."""

    def __init__(self, max_batch_size: int | None, params: dict[str, str], trials: int, metric: str) -> None:
        super().__init__(max_batch_size, params)
        self.trials, self.metric = trials, metric

    def sweep(self, arguments: list[str]) -> None:
        from lexigraph.sweeps.search import search

        search(self, arguments)
