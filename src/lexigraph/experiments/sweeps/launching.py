"""Launches a batch of jobs, so that one which Slurm or the system kills is one failed job."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.utils import JobReturn, JobStatus
from hydra_plugins.hydra_submitit_launcher.submitit_launcher import BaseSubmititLauncher

from lexigraph.core.console import log
from lexigraph.experiments.config.settings import picked
from lexigraph.experiments.job import Outcome
from lexigraph.reporting import run_folder
from lexigraph.reporting.claim import claimed
from lexigraph.reporting.run_folder import Record


@dataclass(frozen=True)
class SubmititLauncher:
    """Wraps Hydra's, which raises at the first job that has no result and abandons the others."""

    launcher: Any

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> list[JobReturn]:
        with _losses_as_results():
            results = self.launcher.launch(job_overrides, initial_job_idx)
        return [
            self._killed(list(overrides), number, result) if isinstance(result, _Lost) else result
            for number, (overrides, result) in enumerate(
                zip(job_overrides, results, strict=True), initial_job_idx
            )
        ]

    def _killed(self, overrides: list[str], number: int, lost: "_Lost") -> JobReturn:
        hydra = self.launcher.hydra_context.config_loader.load_sweep_config(
            self.launcher.config, overrides
        ).hydra
        hydra.job.num, hydra.job.id = number, lost.job_id
        folder = Path(hydra.sweep.dir, hydra.sweep.subdir)
        with claimed(folder, -1):  # which also ends a swap of results that the kill cut short
            if run_folder.holds_results(folder):
                folder /= "failed"  # the report lists it beside the earlier result
                folder.mkdir(exist_ok=True)
            record = Record.read(folder) or Record(
                " ".join(overrides), picked(hydra.runtime.choices), overrides
            )
            record.error = (
                f"It was stopped from outside, as for want of memory or time. Its log is {lost.log}"
            )
            record.write(folder, "killed")
        log.error("%s killed: %s\n", record.name, record.error)
        return JobReturn(overrides, status=JobStatus.COMPLETED, _return_value=Outcome("failed"))


@dataclass(frozen=True)
class _Lost:
    job_id: str
    log: Path


@dataclass(frozen=True)
class _Submitted:
    job: Any

    def results(self) -> list[Any]:
        from submitit.core.utils import UncompletedJobError

        try:
            return self.job.results()
        except UncompletedJobError:
            return [_Lost(self.job.job_id, self.job.paths.stderr)]


@contextmanager
def _losses_as_results() -> Iterator[None]:
    """Hydra's launcher submits and waits in one method, so this is the only way to reach its jobs."""
    from submitit import AutoExecutor

    executor: Any = AutoExecutor
    submit = executor.map_array
    executor.map_array = lambda *arguments: list(map(_Submitted, submit(*arguments)))
    try:
        yield
    finally:
        executor.map_array = submit


def surviving(launcher: Any) -> Any:
    return SubmititLauncher(launcher) if isinstance(launcher, BaseSubmititLauncher) else launcher
