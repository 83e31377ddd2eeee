"""A run's record in MLflow. Once a run has started, losing the store neither stops it nor loses it."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from lexigraph.core.console import log
from lexigraph.core.errors import UserError, explained
from lexigraph.core.startup import importing_later
from lexigraph.experiments.config import credentials
from lexigraph.experiments.tracking import store, system_metrics, unsent
from lexigraph.experiments.tracking.addresses import directions
from lexigraph.experiments.tracking.points import Point, curve_points, loss_name
from lexigraph.experiments.tracking.source import source_tags
from lexigraph.experiments.tracking.unsent import PendingRun
from lexigraph.reporting.claim import BusyError, claimed
from lexigraph.reporting.run_folder import Record

SECONDS_BETWEEN_SENDS = 10
RETRY_SECONDS = 10  # at a run's start and end. A sweep's jobs do not retry: the sweep does.


class Tracker:
    """Logs progress while the store answers. The results are sent from the folder, at the end."""

    def __init__(self, uri: str, note: PendingRun, is_default: bool) -> None:
        with importing_later():
            from lexigraph.experiments.tracking.publishing import Publisher

        self.publisher, self.note = Publisher(uri), note
        self._is_default = is_default  # whether `lexigraph ui` finds the store unaided
        self.run_id = ""  # until the store has answered
        self._live = True
        self._pages: dict[str, str] = {}  # of the dashboard, once the store has all of the run
        self._loss = "loss"
        self._curves: list[Point] = []
        self._samples: deque[Point] = deque()  # another thread adds to it
        self._sent = time.monotonic()

    def describe(self, record: Record) -> None:
        self._loss = loss_name(record)
        self.note.texts, self.note.is_reading = record.config["tracking"].get("texts"), record.is_reading()
        self._send_live(lambda: self.publisher.describe(self.run_id, record))

    def add_epoch(self, epoch: Mapping[str, float]) -> None:
        self._curves += curve_points(epoch, unsent.now(), self._loss)
        if time.monotonic() - self._sent > SECONDS_BETWEEN_SENDS:
            self._send_progress()

    def add_sample(self, sample: Mapping[str, float], step: int) -> None:
        self._samples.extend(
            [(f"system/{name}", value, unsent.now(), step) for name, value in sample.items()]
        )

    def show_directions(self) -> None:
        """Prints where the dashboard shows a run that has ended."""
        if self._pages and (text := directions(self.publisher.uri, self._is_default, self._pages)):
            log.info("%s", text)

    def start(self, resume: str) -> None:
        if self.note.parent:
            self._send_live(self._open)
            return
        try:
            self._with_retries(lambda: self._open(resume))
        except Exception as error:
            self.note.remove()
            raise UserError(f"Cannot start a run in MLflow. {self._cause(error)}") from None

    def end(self, status: str, error: str) -> None:
        note = self.note
        note.status, note.error, note.ended = status, error, unsent.now()
        note.write()

        def send() -> None:
            if not self.run_id:
                self._open()
            self._pages = self.publisher.publish(self.run_id, note, progress)

        if status != "FINISHED":
            self._send_progress()
        progress = self._take_progress()
        try:
            send() if status == "KILLED" else self._with_retries(send)
        except Exception as failure:
            self._warn_unsent(note, failure)
            return
        note.remove()
        if note.is_sweep and self.send_earlier():
            self._send_live(send)  # its duration counts the jobs that have only now arrived

    def send_earlier(self) -> int:
        """Sends and counts the runs that were killed, or ended during an outage. Skips running ones."""
        sent = 0
        for seen in unsent.pending_runs(self.note.store):
            folder = Path(seen.folder)
            own = folder.resolve() == Path(self.note.folder).resolve()
            try:
                with suppress(BusyError), nullcontext() if own or not folder.is_dir() else claimed(folder):
                    # Read again, since its run may have ended meanwhile.
                    if seen.attempt != self.note.attempt and (note := unsent.read(seen.path)):
                        if not (own and note.is_sweep and self.note.is_sweep):  # else this sweep resumes it
                            self.publisher.publish(self.publisher.open(note), note)
                            sent += 1
                        note.remove()
            except Exception as error:
                self._warn_unsent(seen, error)
                if store.is_outage(error):
                    break
        return sent

    def _open(self, resume: str = "") -> None:
        self.run_id = self.publisher.open(self.note, resume)

    def _take_progress(self) -> list[Point]:
        curves, self._curves = self._curves, []
        return curves + [self._samples.popleft() for _ in range(len(self._samples))]

    def _send_progress(self) -> None:
        if points := self._take_progress():
            self._send_live(lambda: self.publisher.add(self.run_id, points))
        self._sent = time.monotonic()

    def _send_live(self, call: Callable[[], None]) -> None:
        try:
            if self._live:
                call()
        except Exception as error:
            self._live = False
            log.warning("MLflow no longer answers, so the run goes on without it. %s", self._cause(error))

    def _with_retries(self, call: Callable[[], None]) -> None:
        deadline = time.monotonic() + (0 if self.note.parent else RETRY_SECONDS)
        while True:
            try:
                return call()
            except Exception as error:
                if not store.is_outage(error) or time.monotonic() >= deadline:
                    raise
            time.sleep(1)

    def _warn_unsent(self, note: PendingRun, error: Exception) -> None:
        later = f"The next run from here sends the rest, unless you delete {note.path}."
        if not note.path.exists():
            later = "It will not be sent later: the working directory could not take a note of it."
        log.warning("MLflow does not have all of %s. %s\n%s", note.folder, self._cause(error), later)

    def _cause(self, error: Exception) -> str:
        return store.cause(error, self.publisher.uri)


@contextmanager
def tracked(
    setting: str | None,
    experiment: str,
    name: str,
    folder: Path,
    parent: str = "",
    resume: str | None = None,
    texts: bool | None = None,
) -> Iterator[Tracker]:
    """An MLflow run that ends as FINISHED, FAILED or KILLED with the block. The caller has claimed `folder`.

    A sweep's job gives its `parent`. A sweep gives `resume`: its earlier run, or "". It also gives
    `texts`, its tracking.texts.
    """
    uri = store.store_uri(setting)
    place = store.within_project(folder.absolute())
    note = PendingRun(store.store_name(uri), experiment, name, place, parent, is_sweep=resume is not None)
    note.source, note.texts = source_tags(), texts
    tracker = Tracker(uri, note, is_default=not setting)
    note.write()
    tracker.start(resume or "")
    status, cause = "KILLED", ""
    try:
        if not parent:
            tracker.send_earlier()
        with nullcontext() if note.is_sweep else system_metrics.sampling(tracker.add_sample):
            yield tracker
        status = "FINISHED"
    except Exception as error:
        status, cause = "FAILED", credentials.hidden(explained(error) or repr(error))[:2000]
        raise
    finally:
        tracker.end(status, cause)
