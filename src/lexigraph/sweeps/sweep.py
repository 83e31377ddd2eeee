"""What happens around a sweep's jobs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lexigraph.console import log
from lexigraph.errors import UserError
from lexigraph.job import Outcome
from lexigraph.reporting import run_folder
from lexigraph.reporting.run_folder import Record
from lexigraph.reporting.store import store_uri
from lexigraph.reporting.tracking import Tracker, tracked


@contextmanager
def sweeping(config: Any, failures_allowed: bool = False) -> Iterator[list[Outcome]]:
    """The block runs the jobs, and adds their outcomes to the list."""
    folder = Path(config.hydra.sweep.dir)
    typed = " ".join(item for item in config.hydra.overrides.task if not item.startswith("tracking."))
    uri, outcomes = store_uri(config.tracking.uri), list[Outcome]()
    with ExitStack() as stack:
        stack.enter_context(_alone_in(folder))
        parent = run_folder.parent_run(folder)
        tracker = stack.enter_context(
            tracked(uri, config.tracking.experiment, f"sweep: {typed}"[:250], resume=parent)
        )
        tracker.tag({"folder": folder.absolute()})
        run_folder.write_json(folder / run_folder.SWEEP, {"mlflow_run": tracker.run_id})
        try:
            yield outcomes
        except BaseException:
            _mark_unfinished_killed(folder, tracker)
            if any(folder.glob(f"*/{run_folder.RECORD}")):
                log.warning("The sweep stopped. To go on, repeat the command with hydra.sweep.dir=%s", folder)
            raise
        _report(folder, tracker)
        counts = Counter(outcome.status for outcome in outcomes)
        if counts["failed"] and not (failures_allowed and counts["finished"]):
            raise UserError(
                f"{counts['failed']} of {len(outcomes)} jobs failed. Their causes are listed above."
            )
        if counts["skipped"] and not counts["finished"]:
            raise UserError("Every job was skipped. The reasons are listed above.")


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise UserError(
            f"Another sweep is running in {folder}. Wait, or set another hydra.sweep.dir."
        ) from None
    with lock:
        yield


def _mark_unfinished_killed(folder: Path, tracker: Tracker) -> None:
    """A launcher that is interrupted kills its workers before they can say so themselves."""
    for path in folder.glob(f"*/{run_folder.RECORD}"):
        if (record := Record.read(path.parent)) and record.status == "running":
            record.write(path.parent, "killed")
            tracker.mark_killed(record.mlflow_run)


def _report(folder: Path, tracker: Tracker) -> None:
    from lexigraph.reporting.report import results_text, write_report  # imports pandas and Matplotlib

    log.info("%s\n", results_text([folder]))
    page = write_report([folder])
    tracker.keep_files([page, folder / run_folder.TRIALS, folder / run_folder.BEST])
    log.info("Report: %s", page)
