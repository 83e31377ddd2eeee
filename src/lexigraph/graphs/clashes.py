"""Catches new rows that have taken the ids of training rows.

An edge counts either way round, so one between such ids would also link rows that have nothing in common.
A row with a training row's id and its text is that row, and keeps its links.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
import xxhash

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus, NewRelation, positions
from lexigraph.parts import Part
from lexigraph.tables.reader import quoted

_HINT = "Give the new rows ids of their own, such as new-1, in the input and in the edges."


class StoredTexts(Part, kind="graph/stored_texts"):
    """Models of formats 1 and 2 have no hashes. They cannot tell a clash from the same row, and only warn."""

    hashes: np.ndarray | None = None

    def __post_init__(self) -> None:
        self._warned = False

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return cls(hashes=_hashes(texts))

    def check_ids(self, corpus: Corpus, stored: dict[str, int]) -> None:
        """`stored` numbers the training rows by id."""
        relations = [relation for relation in corpus.links.values() if isinstance(relation, NewRelation)]
        if not relations:  # links that a row lists itself, as in serving, are unambiguous
            return
        linked = np.zeros(len(corpus), bool)
        for relation in relations:
            linked |= np.diff(relation.onto(stored).indptr) > 0
            linked |= np.array([name in relation.looped for name in corpus.ids], bool)
        same_id = positions(corpus.ids, stored)
        rows = np.flatnonzero(linked & (same_id >= 0))
        if self.hashes is not None:
            rows = rows[_hashes([corpus.texts[row] for row in rows]) != self.hashes[same_id[rows]]]
        if not len(rows) or self._warned:
            return
        clash = f"The id {quoted(corpus.ids[rows[0]])} names both an input row and a training row"
        if self.hashes is not None:
            raise UserError(f"{clash} with another text, so an edge could mean either. {_HINT}")
        log.warning("%s. If they are different rows, their links are mixed up. %s", clash, _HINT)
        self._warned = True


def _hashes(texts: Sequence[str]) -> np.ndarray:
    hashes = (xxhash.xxh32_intdigest(text.encode(errors="surrogatepass")) for text in texts)
    return np.fromiter(hashes, np.uint32, len(texts)).view(np.int32)
