"""What happens around a sweep's jobs."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.experiments.config import credentials
from lexigraph.experiments.job import Outcome
from lexigraph.experiments.tracking.names import override_key
from lexigraph.experiments.tracking.tracker import tracked
from lexigraph.parts import checked
from lexigraph.reporting import run_folder
from lexigraph.reporting.claim import BusyError, claimed
from lexigraph.reporting.run_folder import Record

SECONDS_TO_DIE = 3  # for the workers of an interrupted launcher


@contextmanager
def sweeping(config: Any, failures_allowed: bool = False) -> Iterator[list[Outcome]]:
    """The block runs the jobs, and adds their outcomes to the list."""
    folder, tracking, swept = Path(config.hydra.sweep.dir), config.tracking, _swept_keys(config)
    typed = [item for item in config.hydra.overrides.task if not item.startswith("tracking.")]
    typed.sort(key=lambda item: (override_key(item) not in swept, item.startswith("dataset")))
    typed = [
        re.sub(r"^(dataset\.\w+=)[^,]*/", r"\1…/", item) for item in typed
    ]  # folders would fill the title
    name, outcomes = credentials.hidden(f"sweep: {' '.join(typed)}")[:250], list[Outcome]()
    texts = checked(tracking.get("texts"), bool | None, "tracking.texts")
    resume = run_folder.parent_run(folder)
    with (
        ExitStack() as at_the_end,
        claimed(folder),
        tracked(tracking.uri, tracking.experiment, name, folder, resume=resume, texts=texts) as tracker,
    ):
        at_the_end.callback(tracker.show_directions)
        run_folder.write_json(folder / run_folder.SWEEP, {"mlflow_run": tracker.run_id, "swept": swept})
        try:
            yield outcomes
        except BaseException:
            _mark_dead_jobs(folder)
            if any(folder.glob(f"*/{run_folder.RECORD}")):
                log.warning("The sweep stopped. To go on, repeat the command with hydra.sweep.dir=%s", folder)
            raise
        _mark_dead_jobs(folder)
        _report(folder, texts is not False)
        counts = Counter(outcome.status for outcome in outcomes)
        if counts["failed"] and not (failures_allowed and counts["finished"]):
            raise UserError(
                f"{counts['failed']} of {len(outcomes)} jobs failed. Their causes are listed above."
            )
        if counts["skipped"] and not counts["finished"]:
            raise UserError("Every job was skipped. The reasons are listed above.")


def _swept_keys(config: Any) -> list[str]:
    """The groups and keys that take several values. The command line wins over an experiment's lists."""
    listed = (f"{key}={value}" for key, value in (config.hydra.sweeper.params or {}).items())
    overrides = OverridesParser.create().parse_overrides([*listed, *config.hydra.overrides.task])
    latest = {override_key(str(item.input_line)): item for item in overrides}
    return [key for key, item in latest.items() if item.is_sweep_override()]


def _mark_dead_jobs(folder: Path) -> None:
    """A killed job cannot say so itself. One that still runs, as on a cluster, still has its claim."""
    deadline = time.monotonic() + SECONDS_TO_DIE
    for job in (path.parent for path in folder.glob(f"*/{run_folder.RECORD}")):
        with suppress(BusyError), claimed(job, max(deadline - time.monotonic(), 0)):
            if (record := Record.read(job)) and record.status == "running":
                record.write(job, "killed")


def _report(folder: Path, texts: bool) -> None:
    from lexigraph.reporting.report import results_text, write_report  # imports pandas and Matplotlib

    log.info("%s\n", results_text([folder]))
    log.info("Report: %s", write_report([folder], texts=texts))
