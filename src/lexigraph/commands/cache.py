"""`lexigraph cache`: what the stage cache holds."""

from collections import Counter
from pathlib import Path

from lexigraph.storage.cache import Cache


def cache(folder: Path, clear: bool) -> None:
    store = Cache(folder)
    counts, sizes = Counter[str](), Counter[str]()
    for entry in store.entries():
        kind = (
            "unfinished" if entry.name.startswith(".") else entry.name.rpartition("-")[0].replace("-", "/", 1)
        )
        counts[kind] += 1
        sizes[kind] += sum(path.stat().st_size for path in entry.rglob("*") if path.is_file())
    for kind, size in sizes.most_common():
        print(f"{size / 1e6:10,.1f} MB  {counts[kind]:4}  {kind}")
    if clear:
        store.clear()
    print(
        f"{sizes.total() / 1e6:10,.1f} MB  {counts.total():4}  {'cleared from' if clear else 'in'} {folder}"
    )
