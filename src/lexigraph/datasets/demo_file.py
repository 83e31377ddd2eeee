"""Writes the demo catalogue as a 2014 Amazon metadata file, for timing the reader at any size."""

import gzip
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lexigraph.core.console import log, progress
from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus

SYNTHETIC_PREFIX = "SYN"  # of every id, by which the Amazon reader knows the data is made up
UNLINKED = 0.56  # unlinked products per row: Home & Kitchen has about 437,000 for 279,788 rows
# Quotes decide how a Python literal is written, and so how hard it is to read.
ENDINGS = [".", ".", ".", ".", " &amp; more.", ". It's new.", '. 12" wide.', ". It's 12\" wide."]


def write_metadata(corpus: Corpus, path: Path, seed: int) -> None:
    """Writes `path`, gzipped if its name says so. A file that is there may be real data, and is kept."""
    if path.exists():
        log.warning("%s exists and was left as it is. Delete it to write it again.", path)
        return
    partial = path.with_name(f"{path.name}.partial")
    records = progress(_records(corpus, random.Random(seed)), f"Writing {path.name}", unit=" records")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with gzip.open(partial, "wb", 4) if path.suffix == ".gz" else partial.open("wb") as file:
                file.writelines(f"{record!r}\n".encode() for record in records)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another dataset.write_to.") from None


def _records(corpus: Corpus, rng: random.Random) -> Iterator[dict[str, Any]]:
    assert corpus.labels is not None
    ids, matrix = corpus.ids, corpus.links["also_viewed"].matrix
    absent = [f"B{rng.getrandbits(36):09X}" for _ in range(3 * len(ids))]
    for row, (asin, title, label) in enumerate(zip(ids, corpus.texts, corpus.labels, strict=True)):
        path = label.split(" > ")
        product = {
            "asin": asin,
            "description": ". ".join(rng.choices(corpus.texts, k=rng.randint(1, 10))) + rng.choice(ENDINGS),
            "title": title,
            "price": rng.randint(99, 19999) / 100,
            "imUrl": f"http://images.example/I/{rng.getrandbits(44):011x}._SY300_.jpg",
            "salesRank": {path[0]: rng.randint(1, 2_000_000)},
            "categories": [path],
        }
        others = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
        listed = others[(others > row) == ((others + row) % 2 == 0)]  # one end of each link names the other
        related = {
            "also_bought": rng.choices(ids, k=rng.randint(0, 10)) + rng.choices(absent, k=rng.randint(0, 20)),
            "also_viewed": [ids[other] for other in listed.tolist()]
            + rng.choices(absent, k=rng.randint(0, 10)),
        }
        yield product | {"related": related}
        if rng.random() < UNLINKED:
            yield product | {"asin": f"{SYNTHETIC_PREFIX}X{row:06X}"}
