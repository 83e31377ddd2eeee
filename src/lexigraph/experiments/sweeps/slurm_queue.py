"""Tells from squeue which of Slurm's jobs have ended.

submitit asks sacct, which has no answer on a cluster without accounting, so it would wait for a cancelled
job for ever. It also takes a suspended job for an ended one.
"""

import os
import subprocess
import time
from collections.abc import Iterable

POLL_SECONDS = 15


def listed(*options: str) -> set[str] | None:
    """The ids of the user's unfinished jobs, or None if Slurm does not answer."""
    command = ["squeue", "--me", "--all", "--array", "--noheader", "--format=%i", *options]
    unfiltered = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        answer = subprocess.run(command, env=unfiltered, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return set(answer.stdout.split())


class Queue:
    """Stands in for submitit's watcher."""

    def __init__(self, job_ids: Iterable[str]) -> None:
        self._latest = self._previous = set(job_ids)
        self._asked = time.monotonic()

    def is_done(self, job_id: str, mode: str = "standard") -> bool:
        """Once two listings in a row lack it, so that a shared file system has time to show its result."""
        if time.monotonic() - self._asked >= POLL_SECONDS:
            if (jobs := listed()) is not None:
                self._previous, self._latest = self._latest, jobs
            self._asked = time.monotonic()
        return job_id not in self._latest and job_id not in self._previous
