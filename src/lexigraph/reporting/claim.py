"""One writer at a time in a run's or a sweep's folder, and whole runs only."""

import dataclasses
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from lexigraph.core.errors import UserError
from lexigraph.reporting import run_folder
from lexigraph.reporting.run_folder import Record
from lexigraph.reporting.swap import finish_swap, swapping


class BusyError(UserError):
    pass


@contextmanager
def claimed(folder: Path, seconds: float = 0) -> Iterator[None]:
    """Locks the folder, waiting `seconds`, or for ever if negative. A kill releases the lock."""
    run_folder.check_writable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=seconds)
    except Timeout:
        raise BusyError(
            f"Another run or sweep is running in {folder}. "
            "Wait, or set another hydra.run.dir or hydra.sweep.dir."
        ) from None
    with lock:
        finish_swap(folder)
        yield


@dataclasses.dataclass(frozen=True)
class Output:
    """Writes a run to a claimed folder. Its record and its configs always change together."""

    folder: Path
    record: Record
    configs: Mapping[str, str]  # the files of .hydra/

    def write_status(self, status: str) -> None:
        """For an unfinished run. An earlier run that finished keeps the folder."""
        if not run_folder.holds_results(self.folder):
            with self._staged(status):
                pass

    @contextmanager
    def results(self) -> Iterator[Path]:
        """An empty folder for the results, which replace the earlier run's once the block has succeeded."""
        with self._staged("finished", run_folder.WRITTEN) as fresh:
            yield fresh
        shutil.rmtree(self.folder / run_folder.CHECKPOINTS, ignore_errors=True)

    @contextmanager
    def _staged(self, status: str, obsolete: Sequence[str] = ()) -> Iterator[Path]:
        with swapping(self.folder, obsolete) as fresh:
            yield fresh
            self.record.write(fresh, status)
            for name, text in self.configs.items():
                (fresh / run_folder.HYDRA).mkdir(exist_ok=True)
                (fresh / run_folder.HYDRA / name).write_text(text, encoding="utf-8")
