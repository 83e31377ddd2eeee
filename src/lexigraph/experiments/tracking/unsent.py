"""Marker files, in the working directory, for runs that MLflow does not have in full yet."""

import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec

from lexigraph.reporting.run_folder import write_json

_NAME = ".unsent-{}.json"


def now() -> int:
    """In milliseconds, as MLflow counts."""
    return int(time.time() * 1000)


@dataclass
class PendingRun:
    """Written as a run starts, and removed once MLflow has all of it."""

    store: str
    experiment: str
    name: str
    folder: str
    parent: str = ""  # the MLflow run of its sweep
    is_sweep: bool = False
    attempt: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: int = field(default_factory=now)
    ended: int | None = None
    status: str = "KILLED"  # until the run ends and overwrites it
    error: str = ""
    source: dict[str, str] = field(default_factory=dict)  # MLflow's tags for the code, as it was at the start
    texts: bool | None = None  # tracking.texts
    is_reading: bool = False  # its data, which an error may then quote

    @property
    def path(self) -> Path:
        return Path(_NAME.format(self.attempt))

    def write(self) -> None:
        with suppress(OSError):  # the file matters only if MLflow fails too, and that warning says so
            write_json(self.path, asdict(self))

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()


def pending_runs(store: str) -> Iterator[PendingRun]:
    for path in sorted(Path().glob(_NAME.format("*"))):
        if (note := read(path)) and note.store == store:
            yield note


def read(path: Path) -> PendingRun | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=PendingRun)
    return None
