"""`lexigraph cache`: what the stage cache holds."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from lexigraph.core.storage.cache import Cache


def cache(folder: Path, clear: bool) -> None:
    store, bytes_of = Cache(folder), {}
    for entry in store.entries():
        with suppress(FileNotFoundError):  # a running job has moved it
            bytes_of[entry] = sum(path.stat().st_size for path in entry.rglob("*") if path.is_file())
    busy = store.clear() if clear else []
    counts, sizes = Counter[str](), Counter[str]()
    for entry in bytes_of.keys() - busy:
        kind = (
            "unfinished" if entry.name.startswith(".") else entry.name.rpartition("-")[0].replace("-", "/", 1)
        )
        counts[kind] += 1
        sizes[kind] += bytes_of[entry]
    for kind, size in sizes.most_common():
        print(f"{size / 1e6:10,.1f} MB  {counts[kind]:4}  {kind}")
    print(
        f"{sizes.total() / 1e6:10,.1f} MB  {counts.total():4}  {'cleared from' if clear else 'in'} {folder}"
    )
    if busy:
        print(f"Left {len(busy)} that a running job is using.")
