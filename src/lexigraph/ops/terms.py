"""The words, word pairs and character n-grams of tokenised texts, as FNV-1a hashes and as TF-IDF."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from lexigraph.corpus import filtered_indptr
from lexigraph.ops.compiled import compiled, over_rows, unpacked
from lexigraph.ops.products import Csr, top_product

if TYPE_CHECKING:
    from lexigraph.text.tokens import Tokens

LONGEST_WORD = 40  # characters that give n-grams; a longer word is an address or a code
EMPTY, PRIME, SPACE = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3), np.uint64(ord(" "))


def text_hashes(texts: Sequence[str]) -> np.ndarray:
    return _text_hashes(*_code_points(texts)).view(np.int64)


def subword_buckets(words: Sequence[str], lengths: Sequence[int], buckets: int) -> csr_array:
    """Words × buckets, with an entry for the word itself and for each of its character n-grams."""
    letters, bounds = _code_points(words)
    grams, starts = _gram_hashes(letters, bounds, np.array(lengths, np.int64))
    hashes = np.insert(grams, starts[:-1], _text_hashes(letters, bounds))
    return _ones(hashes % np.uint64(buckets), starts + np.arange(len(starts)), buckets)


class Terms:
    """`hashes` has three blocks: the distinct words, every pair in the texts, and the words' n-grams.

    An empty word stands before a text and after it, and a space before a word and after it.
    """

    def __init__(self, tokens: "Tokens", character_lengths: Sequence[int]) -> None:
        letters, bounds = _code_points([*tokens.words, ""])
        words, ids, empty = _text_hashes(letters, bounds), tokens.ids, len(tokens.words)
        left, right = (np.insert(ids, ends, empty) for ends in (tokens.starts[:-1], tokens.starts[1:]))
        grams, self._gram_starts = _gram_hashes(letters, bounds[:-1], np.array(character_lengths, np.int64))
        blocks = words[:-1], _pair_hashes(letters, bounds, words[left], right), grams
        self.hashes, self._tokens = [block.view(np.int64) for block in blocks], tokens

    def document_frequencies(
        self, columns: Sequence[np.ndarray], widths: list[int], ignored: np.ndarray
    ) -> list[np.ndarray]:
        """For each block, how many other rows have each column. `columns` has one, or -1, for each hash."""
        counts = self._counts(columns, widths)
        whole, less = (_column_entries(unpacked(each), sum(widths)) for each in (counts, counts[ignored]))
        return np.split(whole - less, np.cumsum(widths)[:-1])

    def tfidf(
        self, columns: Sequence[np.ndarray], idfs: list[np.ndarray], weights: Sequence[float]
    ) -> csr_array:
        widths = list(map(len, idfs))
        counts, ends = self._counts(columns, widths), np.cumsum(widths)
        over_rows(
            _weigh, np.diff(counts.indptr), unpacked(counts), np.concatenate(idfs), ends, np.array(weights)
        )
        return counts

    def _counts(self, columns: Sequence[np.ndarray], widths: list[int]) -> csr_array:
        """Rows × terms, as (rows × units) (units × terms). A unit is a distinct word, or one pair."""
        tokens, offsets = self._tokens, np.cumsum([0, *widths])
        word, pair, gram = (
            np.where(own < 0, -1, own + at) for own, at in zip(columns, offsets, strict=False)
        )
        rows, words = np.arange(len(tokens) + 1), np.arange(len(word) + 1)
        terms = np.concatenate([np.insert(gram, self._gram_starts[:-1], word), pair])
        starts = np.concatenate([self._gram_starts + words, len(gram) + len(word) + 1 + np.arange(len(pair))])
        known = terms >= 0
        unit_terms = _ones(terms[known], filtered_indptr(starts, known), offsets[-1])
        pair_starts = tokens.starts + rows
        units = np.insert(
            tokens.ids, np.repeat(tokens.starts[1:], np.diff(pair_starts)), len(word) + np.arange(len(pair))
        )
        return top_product(_ones(units, tokens.starts + pair_starts, len(word) + len(pair)), unit_terms)


class HashTable:
    """Open addressing: several times quicker than a binary search."""

    def __init__(self, hashes: np.ndarray) -> None:
        self._hashes, self._slots = hashes, _filled_slots(hashes, 2 << len(hashes).bit_length())

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """Each one's place among the table's hashes, or -1."""
        return _find(self._slots, self._hashes, hashes)


def _ones(columns: np.ndarray, starts: np.ndarray, width: int) -> csr_array:
    pieces = np.ones(len(columns), np.float32), columns.astype(np.int32), starts.astype(np.int32)
    return csr_array(pieces, (len(starts) - 1, width))


def _code_points(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """All the texts' characters, and where each text starts and ends."""
    letters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    return letters, np.cumsum([0, *map(len, texts)])


@compiled
def _extended(hashed: np.uint64, letters: np.ndarray) -> np.uint64:
    for letter in letters:
        hashed = (hashed ^ np.uint64(letter)) * PRIME
    return hashed


@compiled
def _text_hashes(letters: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(bounds) - 1, np.uint64)
    for text in range(len(hashes)):
        hashes[text] = _extended(EMPTY, letters[bounds[text] : bounds[text + 1]])
    return hashes


@compiled
def _pair_hashes(letters: np.ndarray, bounds: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left` holds hashes, and `right` the numbers of words."""
    hashes = np.empty(len(left), np.uint64)
    for pair, word in enumerate(right):
        hashes[pair] = _extended((left[pair] ^ SPACE) * PRIME, letters[bounds[word] : bounds[word + 1]])
    return hashes


@compiled
def _gram_hashes(
    letters: np.ndarray, bounds: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    hashes = np.empty(len(lengths) * (len(letters) + 2 * len(bounds)), np.uint64)
    starts, padded, used = np.zeros(len(bounds), np.int64), np.empty(LONGEST_WORD + 2, np.uint32), 0
    for word in range(len(bounds) - 1):
        size = min(bounds[word + 1] - bounds[word], LONGEST_WORD)
        for place in range(size):
            padded[place + 1] = letters[bounds[word] + place]
        padded[0] = padded[size + 1] = SPACE
        for length in lengths:
            for place in range(size + 3 - length):
                hashes[used], used = _extended(EMPTY, padded[place : place + length]), used + 1
        starts[word + 1] = used
    return hashes[:used], starts


@compiled
def _filled_slots(hashes: np.ndarray, size: int) -> np.ndarray:
    slots = np.full(size, -1, np.int32)
    for number, hashed in enumerate(hashes):
        slots[_slot(slots, hashes, hashed)] = number
    return slots


@compiled
def _find(slots: np.ndarray, stored: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """It never writes to `slots`, which are read-only in joblib's workers."""
    places = np.empty(len(hashes), np.int32)
    for number, hashed in enumerate(hashes):
        places[number] = slots[_slot(slots, stored, hashed)]
    return places


@partial(compiled, inline="always")
def _slot(slots: np.ndarray, stored: np.ndarray, hashed: int) -> int:
    """The slot that has the hash, or else the free one where it belongs."""
    mask = len(slots) - 1
    slot = (hashed ^ (hashed >> 32)) & mask
    while slots[slot] >= 0 and stored[slots[slot]] != hashed:
        slot = (slot + 1) & mask
    return slot


@compiled
def _column_entries(matrix: Csr, width: int) -> np.ndarray:
    entries = np.zeros(width, np.int32)
    for column in matrix[1]:
        entries[column] += 1
    return entries


@compiled
def _weigh(
    first: int, last: int, counts: Csr, idf: np.ndarray, ends: np.ndarray, weights: np.ndarray
) -> None:
    """In place."""
    starts, columns, values = counts
    scales = np.empty(3)
    for row in range(first, last):
        scales[0] = scales[1] = scales[2] = total = 0.0
        for entry in range(starts[row], starts[row + 1]):
            column, count = columns[entry], values[entry]
            values[entry] = idf[column] if count == 1 else idf[column] * (1 + np.log(count))
            scales[(column >= ends[0]) + (column >= ends[1])] += values[entry] ** 2
        for block in range(3):
            if scales[block]:
                scales[block], total = weights[block] / np.sqrt(scales[block]), total + weights[block] ** 2
        shrink = 1 / np.sqrt(total)
        for entry in range(starts[row], starts[row + 1]):
            values[entry] *= shrink * scales[(columns[entry] >= ends[0]) + (columns[entry] >= ends[1])]
