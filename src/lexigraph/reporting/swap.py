"""Replaces some files of a folder all at once, and leaves its other files alone.

No system renames several files in one step. So each becomes a symlink through one `switch` symlink,
which is repointed from the old files to the new, and the links become files again. After a kill, the
folder is all old or all new. Without links, as on Windows, the old files move out before the new ones
move in, and `finish_swap` undoes or completes an interrupted move.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lexigraph.reporting.run_folder import METRICS

_SCRATCH = ".partial-run"  # nothing depends on it
_SWAP = ".swapping-run"  # the same folder, for as long as the files depend on it


@contextmanager
def swapping(folder: Path, obsolete: Sequence[str] = ()) -> Iterator[Path]:
    """An empty folder whose files take their places in `folder` once the block has succeeded.

    The `obsolete` files go even if nothing replaces them. The caller must hold the folder's lock.
    """
    finish_swap(folder)
    try:
        for side in ("old", "new"):
            (folder / _SCRATCH / side).mkdir(parents=True)
        yield folder / _SCRATCH / "new"
        _commit(folder, obsolete)
    finally:
        finish_swap(folder)


def finish_swap(folder: Path) -> None:
    """Ends a swap with plain files: the new ones if it was committed, and else the old."""
    swap = folder / _SWAP
    if swap.is_dir():
        committed = not (swap / "old").exists() or (swap / "switch").resolve() == (swap / "new").resolve()
        kept = swap / ("new" if committed else "old")
        for name in sorted(_files(kept), key=lambda name: name == Path(METRICS)):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (kept / name).replace(folder / name)
        for name in _files(swap / ("old" if committed else "new")):
            if (folder / name).is_symlink() and not (folder / name).exists():
                (folder / name).unlink()
        swap.rename(folder / _SCRATCH)
    shutil.rmtree(folder / _SCRATCH, ignore_errors=True)


def _commit(folder: Path, obsolete: Sequence[str]) -> None:
    linking = _make_switch(folder / _SCRATCH)
    swap = (folder / _SCRATCH).rename(folder / _SWAP)
    fresh = _files(swap / "new")
    for name in dict.fromkeys([*map(Path, obsolete), *fresh]):
        path, old = folder / name, swap / "old" / name
        if path.exists():
            old.parent.mkdir(parents=True, exist_ok=True)
            if linking:
                os.link(path, old)
            else:
                path.replace(old)
        if linking and (old.exists() or name in fresh):
            _replace_with_link(path, swap / "switch" / name, swap)
    if linking:
        _replace_with_link(swap / "switch", swap / "new", swap)
    else:
        (swap / "old").rename(swap / "retired")


def _make_switch(scratch: Path) -> bool:
    """False if the file system lacks hard or symbolic links."""
    if os.name == "nt":  # it cannot replace a link to a folder in one step
        return False
    try:
        (scratch / "probe").touch()
        os.link(scratch / "probe", scratch / "probed")
        (scratch / "switch").symlink_to("old")
    except OSError:
        return False
    return True


def _replace_with_link(link: Path, target: Path, swap: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    (swap / "link").symlink_to(os.path.relpath(target, link.parent))
    (swap / "link").replace(link)


def _files(folder: Path) -> list[Path]:
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
