"""Copies: texts that differ only in letter case, spacing and punctuation."""

from collections.abc import Sequence

import numpy as np
import regex
from scipy.sparse import csr_array
from xxhash import xxh3_64_intdigest

from lexigraph.corpus import numbered, positions
from lexigraph.text.unicode import folded

BLANK = 0  # the key of a text without words, which is no copy of another
FEWEST_TEXTS = 20  # distinct ones; with fewer, keeping copies together would leave too little to learn from
# A text in this many rows, with no label in that share of them, is a placeholder such as "unknown".
PLACEHOLDER_ROWS, PLACEHOLDER_SHARE = 10, 0.7

_PUNCTUATION = regex.compile(r"[[\p{P}<=>^`|~\x00-\x1f\x7f]--[#]]+", regex.VERSION1)  # c# is not c
_ASCII = bytes(ord(_PUNCTUATION.sub(" ", chr(code).lower())) for code in range(128)).ljust(256)


def copy_keys(texts: Sequence[str]) -> np.ndarray:
    """A 64-bit number for each text, which its copies share."""
    return np.fromiter(map(_key, texts), np.uint64, len(texts))


def _key(text: str) -> int:
    if text.isascii():
        plain = b" ".join(text.encode().translate(_ASCII).split())
    else:
        plain = " ".join(_PUNCTUATION.sub(" ", folded(text)).split()).encode(errors="replace")
    return xxh3_64_intdigest(plain) if plain else BLANK


def without_placeholders(keys: np.ndarray, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """`keys`, with BLANK for the texts that tell nothing of a class. `classes` are those of `rows`."""
    texts, numbers, counts = np.unique(keys[rows], return_inverse=True, return_counts=True)
    by_class = csr_array((np.ones(len(rows)), (numbers, classes)))
    mixed = (counts >= PLACEHOLDER_ROWS) & (by_class.max(1).toarray() < PLACEHOLDER_SHARE * counts)
    return np.where(np.isin(keys, texts[mixed]), BLANK, keys)


def dealt_together(keys: np.ndarray, classes: np.ndarray, groups: list[str] | None) -> np.ndarray:
    """The `leaders` of labelled rows, for splits and folds. With very few texts, rows are dealt singly."""
    keys = without_placeholders(keys, np.arange(len(keys)), classes)
    return leaders(keys if len(distinct_rows(keys)) >= FEWEST_TEXTS else np.zeros_like(keys), groups)


def distinct_rows(keys: np.ndarray) -> np.ndarray:
    """The rows that are no copy of an earlier one."""
    return np.unique(leaders(keys, None))


def leaders(keys: np.ndarray, groups: list[str] | None) -> np.ndarray:
    """For each row, the first one that it must stay with: as a copy, in a group, or by a chain of both."""
    by_text = _firsts(keys, keys != BLANK)
    if not groups:
        return by_text
    from scipy.sparse.csgraph import connected_components

    numbers = positions(groups, numbered(list(set(groups) - {""})))
    ends = np.tile(np.arange(len(keys)), 2), np.concatenate([by_text, _firsts(numbers, numbers >= 0)])
    ties = csr_array((np.ones(2 * len(keys), bool), ends), (len(keys), len(keys)))
    return _firsts(connected_components(ties, directed=False)[1], True)


def _firsts(keys: np.ndarray, shared: np.ndarray | bool) -> np.ndarray:
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return np.where(shared, firsts[numbers], np.arange(len(keys)))
