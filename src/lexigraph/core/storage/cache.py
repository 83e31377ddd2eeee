"""The stage cache: a result is computed once for each content, settings and version."""

import hashlib
import re
import shutil
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import xxhash
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from lexigraph.core.console import log
from lexigraph.core.storage import archive
from lexigraph.parts import Part

Result = TypeVar("Result")

_ENTRY = r"[a-z]+-[\w-]+-[0-9a-f]{32}"


def file_fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


@dataclass
class Cache:
    folder: Path | None = None  # None keeps nothing
    # For each result that was used, the seconds that it took to compute, in this run or an earlier one.
    charged: dict[str, float] = field(default_factory=dict, init=False)
    spent: float = field(default=0, init=False)  # seconds in `fit`, with its waiting, reading and writing

    def fit(self, part: Part, content: Any, fit: Callable[[], Result]) -> Result:
        """The result of `fit`, which fits `part` to `content`. A stored result restores `part` as well."""
        start, earlier = self._clock(), self.charged
        self.charged = {}  # an entry stores its own charge and those of the stages that it mounts
        try:
            return self._fetch(part, content, fit)
        finally:
            self.charged |= earlier
            self.spent += self._clock() - start

    def _fetch(self, part: Part, content: Any, fit: Callable[[], Result]) -> Result:
        if self.folder is None:
            return self._compute(uuid.uuid4().hex, fit)
        key = archive.fingerprint([part, part.version, content])
        entry = self.folder / f"{part.kind.replace('/', '-')}-{key}"
        self.folder.mkdir(parents=True, exist_ok=True)
        # Jobs that need the same entry wait here for the first of them.
        with FileLock(_lock_file(entry)):
            if (stored := _read(entry)) and "seconds" in stored:
                part.take_state(stored["part"])
                self.charged = stored["seconds"]
                return stored["result"]
            result = self._compute(entry.name, fit)
            stored = {"part": part, "result": result, "seconds": self.charged}
            with archive.replacing(entry, f"{archive.PARTIAL}{entry.name}-") as fresh:
                archive.write(fresh, stored | {"checksum": archive.fingerprint(stored)})
            return result

    def _compute(self, name: str, fit: Callable[[], Result]) -> Result:
        start = self._clock()
        result = fit()
        self.charged[name] = self._clock() - start
        return result

    def _clock(self) -> float:
        """Stands still during a mounted stage, whose time is its own."""
        return time.perf_counter() - self.spent

    def entries(self) -> list[Path]:
        """Only what the cache itself made, unfinished writes included: its folder may hold other things."""
        names = re.compile(rf"{_ENTRY}|{re.escape(archive.PARTIAL)}({_ENTRY}-)?\w+")
        return [path for path in self.folder.glob("*") if names.fullmatch(path.name)] if self.folder else []

    def clear(self) -> list[Path]:
        """Returns the entries that it left, because a job is reading or writing them."""
        busy = []
        for entry in self.entries():
            try:
                with FileLock(lock := _lock_file(entry), blocking=False):
                    if entry.exists():  # a write may have ended since the listing
                        shutil.rmtree(entry)
                    with suppress(PermissionError):  # Windows, where releasing the lock removes its file
                        lock.unlink()
            except Timeout:
                busy.append(entry)
        return busy


def _lock_file(entry: Path) -> Path:
    """An unfinished write shares the lock of the entry that it will become."""
    found = re.search(_ENTRY, entry.name.removeprefix(archive.PARTIAL))
    return entry.with_name(f"{found[0] if found else entry.name}.lock")


def _read(entry: Path) -> dict[str, Any] | None:
    if not entry.exists():
        return None
    with suppress(OSError, ValueError, LookupError, TypeError, SafetensorError):
        stored = archive.read(entry)
        if stored.pop("checksum") == archive.fingerprint(stored):
            return stored
    log.warning("Rebuilding the damaged cache entry %s", entry)
    return None
