"""Each kind of column as a block of features: float32, not negative, in rows of length 1 or empty."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array, hstack

from lexigraph.columns.cells import WORDS, distinct, sample_of
from lexigraph.columns.numbers import parse_number, thousands_mark
from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import Corpus, move_columns, without_point_zero
from lexigraph.features.ngrams import Ngrams
from lexigraph.features.tfidf import smoothed_idf
from lexigraph.ops.rows import unit_rows
from lexigraph.parts import Part, fitted
from lexigraph.stages import Documents
from lexigraph.text.tokens import Tokens, Vocabulary
from lexigraph.text.unicode import folded

BINS = (4, 16, 64)
FEWEST_IN_BIN = 4
PREFIX_LENGTHS = (2, 3, 4, 6, 7, 9)  # a barcode's country takes 2 or 3 digits, and its maker up to 9
MOST_LOST_ZEROS = 3


class ColumnEncoder(Part):
    """It works on a column's distinct values. A row's block depends on its own cell alone."""

    name: ClassVar[str]  # of the kind, as `dataset.extra_columns` has it

    def fit(self, cells: Sequence[str]) -> csr_array:
        values, places = distinct(cells)
        return _by_row(self.learn(values, np.bincount(places[places >= 0], minlength=len(values))), places)

    def transform(self, cells: Sequence[str]) -> csr_array:
        values, places = distinct(cells)
        return _by_row(self.encode(values), places)

    def learn(self, values: list[str], rows: np.ndarray) -> csr_array:
        """`rows` counts the rows that have each value. Returns what `encode` would."""
        raise NotImplementedError

    def encode(self, values: list[str]) -> csr_array:
        """Values × features."""
        raise NotImplementedError


def _by_row(block: csr_array, places: np.ndarray) -> csr_array:
    block.eliminate_zeros()
    block = unit_rows(block)
    starts = np.append(block.indptr, block.nnz)  # one more row, an empty one, for the place -1
    pieces = block.data.astype(np.float32), block.indices.astype(np.int32), starts.astype(np.int32)
    return csr_array(pieces, shape=(block.shape[0] + 1, block.shape[1]))[places]


class Number(ColumnEncoder, kind="column/number"):
    """At each resolution, a number is shared between the two quantiles around it."""

    name: ClassVar[str] = "number"

    thousands: str = fitted()
    quantiles: list[np.ndarray] = fitted()

    def learn(self, values: list[str], rows: np.ndarray) -> csr_array:
        self.thousands = thousands_mark(sample_of(values))
        numbers = self._numbers(values)
        known = np.repeat(numbers, rows * ~np.isnan(numbers))
        self.quantiles = [
            np.unique(np.quantile(known, np.linspace(0, 1, bins + 1), method="nearest"))
            for bins in BINS
            if len(known) >= (1 if bins == BINS[0] else bins * FEWEST_IN_BIN)
        ]
        return self._binned(numbers)

    def encode(self, values: list[str]) -> csr_array:
        return self._binned(self._numbers(values))

    def _numbers(self, values: list[str]) -> np.ndarray:
        return np.array([parse_number(value, self.thousands) for value in values])

    def _binned(self, numbers: np.ndarray) -> csr_array:
        rows = np.flatnonzero(~np.isnan(numbers))
        blocks = [csr_array((len(numbers), 0))]
        for quantiles in self.quantiles:
            places = np.interp(numbers[rows], quantiles, np.arange(len(quantiles)))
            columns = np.concatenate([np.floor(places), np.ceil(places)]).astype(np.int32)
            shares = np.concatenate([1 - places % 1, places % 1])
            blocks.append(csr_array((shares, (np.tile(rows, 2), columns)), (len(numbers), len(quantiles))))
        return hstack(blocks, format="csr")


class Category(ColumnEncoder, kind="column/category"):
    """One-hot, whatever the letter case."""

    name: ClassVar[str] = "category"
    fewest_rows: ClassVar[int] = 1  # that must share a term

    vocabulary: Vocabulary = fitted()
    idf: np.ndarray = fitted()

    def learn(self, values: list[str], rows: np.ndarray) -> csr_array:
        names, terms = self._terms(values)
        holders = rows @ terms
        kept = np.flatnonzero(holders >= self.fewest_rows)
        self.vocabulary = Vocabulary(words=[names[term] for term in kept.tolist()])
        self.idf = smoothed_idf(holders[kept], int(rows.sum()))
        return self._weighted(terms[:, kept])

    def encode(self, values: list[str]) -> csr_array:
        names, terms = self._terms(values)
        return self._weighted(move_columns(terms, self.vocabulary.find(names), len(self.vocabulary)))

    def _terms(self, values: list[str]) -> tuple[list[str], csr_array]:
        """Their names, and values × terms."""
        return _one_hot(" ".join(value.split()) for value in map(_spelling, values))

    def _weighted(self, terms: csr_array) -> csr_array:
        terms.data = self.idf[terms.indices]
        return terms


class Code(Category, kind="column/code"):
    """The leading characters at several lengths, weighted by idf."""

    name: ClassVar[str] = "code"
    fewest_rows: ClassVar[int] = 2

    digits: int = fitted()  # of the codes that start with 0, which they lose when they pass through a number
    stem: int = fitted()  # characters that every code starts with, such as SKU-

    def learn(self, values: list[str], rows: np.ndarray) -> csr_array:
        padded = Counter(len(value) for value in values if value[0] == "0" and value.isdigit())
        self.digits = max(padded, key=padded.__getitem__, default=0)
        characters = zip(*map(self._whole, sample_of(values)), strict=False)
        self.stem = sum(1 for _ in takewhile(lambda place: len(set(place)) == 1, characters))
        return super().learn(values, rows)

    def _whole(self, value: str) -> str:
        if not value.isdigit() and not (value := _spelling(value)).isdigit():
            return value
        return value.zfill(self.digits) if len(value) >= self.digits - MOST_LOST_ZEROS else value

    def _terms(self, values: list[str]) -> tuple[list[str], csr_array]:
        end = self.stem + PREFIX_LENGTHS[-1]
        heads, by_value = _one_hot(self._whole(value)[:end] for value in values)
        ends = [self.stem + length for length in PREFIX_LENGTHS]
        prefixes = Tokens.of([head[:end] for end in ends] for head in heads)
        return prefixes.words, by_value @ prefixes.counts().sign()


def _spelling(value: str) -> str:
    return folded(without_point_zero(value))


def _one_hot(names: Iterable[str]) -> tuple[list[str], csr_array]:
    tokens = Tokens.of([names])
    size = len(tokens.ids)
    pieces = np.ones(size, np.float32), tokens.ids, np.arange(size + 1, dtype=np.int32)
    return tokens.words, csr_array(pieces, shape=(size, len(tokens.words)))


class Text(ColumnEncoder, kind="column/text"):
    """TF-IDF of n-grams. A text that is repeated counts once towards the idf."""

    name: ClassVar[str] = "text"

    ngrams: Ngrams = fitted()

    def learn(self, values: list[str], rows: np.ndarray) -> csr_array:
        tokens = WORDS.transform(values)
        self.ngrams = Ngrams(character_lengths=[3, 4, 5], max_terms=100_000)
        documents = Documents(Corpus(ids=values, texts=values), tokens, 0)
        return _worded(self.ngrams.fit(documents, Cache()), tokens)

    def encode(self, values: list[str]) -> csr_array:
        tokens = WORDS.transform(values)
        return _worded(self.ngrams.of_tokens(tokens), tokens)


def _worded(block: csr_array, tokens: Tokens) -> csr_array:
    """A text without words would have the pair of its two ends."""
    block.data *= np.repeat(np.diff(tokens.starts) > 0, np.diff(block.indptr))
    return block
