"""What happens around a sweep's jobs."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.experiments.config import credentials
from lexigraph.experiments.job import Outcome
from lexigraph.experiments.tracking.tracker import tracked
from lexigraph.reporting import run_folder
from lexigraph.reporting.claim import BusyError, claimed
from lexigraph.reporting.run_folder import Record

SECONDS_TO_DIE = 3  # for the workers of an interrupted launcher


@contextmanager
def sweeping(config: Any, failures_allowed: bool = False) -> Iterator[list[Outcome]]:
    """The block runs the jobs, and adds their outcomes to the list."""
    folder = Path(config.hydra.sweep.dir)
    typed = " ".join(item for item in config.hydra.overrides.task if not item.startswith("tracking."))
    name, outcomes = credentials.hidden(f"sweep: {typed}")[:250], list[Outcome]()
    uri, experiment = config.tracking.uri, config.tracking.experiment
    with (
        claimed(folder),
        tracked(uri, experiment, name, folder, resume=run_folder.parent_run(folder)) as tracker,
    ):
        run_folder.write_json(folder / run_folder.SWEEP, {"mlflow_run": tracker.run_id})
        try:
            yield outcomes
        except BaseException:
            _mark_dead_jobs(folder)
            if any(folder.glob(f"*/{run_folder.RECORD}")):
                log.warning("The sweep stopped. To go on, repeat the command with hydra.sweep.dir=%s", folder)
            raise
        _mark_dead_jobs(folder)
        _report(folder)
        counts = Counter(outcome.status for outcome in outcomes)
        if counts["failed"] and not (failures_allowed and counts["finished"]):
            raise UserError(
                f"{counts['failed']} of {len(outcomes)} jobs failed. Their causes are listed above."
            )
        if counts["skipped"] and not counts["finished"]:
            raise UserError("Every job was skipped. The reasons are listed above.")


def _mark_dead_jobs(folder: Path) -> None:
    """A killed job cannot say so itself. One that still runs, as on a cluster, still has its claim."""
    deadline = time.monotonic() + SECONDS_TO_DIE
    for job in (path.parent for path in folder.glob(f"*/{run_folder.RECORD}")):
        with suppress(BusyError), claimed(job, max(deadline - time.monotonic(), 0)):
            if (record := Record.read(job)) and record.status == "running":
                record.write(job, "killed")


def _report(folder: Path) -> None:
    from lexigraph.reporting.report import results_text, write_report  # imports pandas and Matplotlib

    log.info("%s\n", results_text([folder]))
    log.info("Report: %s", write_report([folder]))
