"""Launches a batch of jobs, so that one which Slurm or the system kills is one failed job."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.utils import JobReturn, JobStatus
from hydra_plugins.hydra_submitit_launcher.submitit_launcher import BaseSubmititLauncher, SlurmLauncher

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.experiments.config.settings import picked
from lexigraph.experiments.job import Outcome
from lexigraph.experiments.sweeps import slurm_queue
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
                if lost.log.exists()
                else f"It was stopped from outside, and job {lost.job_id} left no log. Either it was "
                "cancelled before it started, or its host cannot write to the sweep's folder."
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

        job = self.job
        job.wait()
        # The queue has waited for a late result. submitit would wait again, for each lost job in turn.
        if job.paths.result_pickle.exists() or not isinstance(job.watcher, slurm_queue.Queue):
            with suppress(UncompletedJobError):
                return job.results()
        return [_Lost(job.job_id, job.paths.stderr if job.paths.stderr.exists() else job.paths.stdout)]


@contextmanager
def _losses_as_results() -> Iterator[None]:
    """Hydra's launcher submits and waits in one method, so this is the only way to reach its jobs."""
    from submitit import AutoExecutor
    from submitit.core.utils import FailedJobError

    executor: Any = AutoExecutor
    submit, on_slurm = executor.map_array, list[str]()

    def map_array(self: Any, *arguments: Any) -> list[_Submitted]:
        try:
            jobs = submit(self, *arguments)
        except FailedJobError as error:
            cause = str(error).rpartition("\n")[2].removeprefix("sbatch: error: ")
            raise UserError(f"Slurm refused the jobs. {cause}. Check hydra.launcher.*.") from None
        if self.cluster == "slurm":
            on_slurm.append(jobs[0].job_id.partition("_")[0])
            log.info("Submitted as Slurm's job %s.", *on_slurm)
            _watch_in_queue(jobs)
        return list(map(_Submitted, jobs))

    executor.map_array = map_array
    try:
        yield
    except KeyboardInterrupt:
        if on_slurm:
            log.warning("Slurm's jobs go on. To stop them: scancel %s", *on_slurm)
        raise
    finally:
        executor.map_array = submit


def _watch_in_queue(jobs: list[Any]) -> None:
    """Jobs that squeue does not show, as those sent to another cluster, are left to submitit."""
    ids = {job.job_id for job in jobs}
    if ids & (slurm_queue.listed("--states=all") or set()):
        queue = slurm_queue.Queue(ids)
        for job in jobs:
            job.watcher = queue


def surviving(launcher: Any) -> Any:
    if not isinstance(launcher, BaseSubmititLauncher):
        return launcher
    for name in ("nodes", "tasks_per_node"):
        if launcher.params[name] > 1:
            raise UserError(f"A sweep's job is one process. Set hydra.launcher.{name}=1.")
    if isinstance(launcher, SlurmLauncher) and not shutil.which("srun"):
        raise UserError("Slurm's srun is not on PATH. Start from a login node, or set parallel=local.")
    return SubmititLauncher(launcher)
