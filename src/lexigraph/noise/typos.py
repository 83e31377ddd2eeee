"""Misspellings in the text itself."""

import dataclasses
from itertools import pairwise
from typing import ClassVar

import numpy as np
import regex

from lexigraph.corpus import Corpus
from lexigraph.noise.base import Noise
from lexigraph.noise.streams import row_streams
from lexigraph.parts import Share

_WORD = regex.compile(r"(\p{L}[\p{L}\p{M}]+)")
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SIDE_BY_SIDE = [pair for row in _KEYBOARD for keys in (row, row.upper()) for pair in pairwise(keys)]
_RIGHT, _LEFT = dict(_SIDE_BY_SIDE), {right: left for left, right in _SIDE_BY_SIDE}


class Typos(Noise, kind="noise/typos"):
    """Each word of two letters or more gets one typo, with probability `rate`."""

    rate: Share | list[Share]

    level_setting: ClassVar[str] = "rate"

    def on_corpus(self, corpus: Corpus) -> Corpus:
        texts = list(map(self._with_typos, corpus.texts, row_streams(corpus.ids, self.seed)))
        return dataclasses.replace(corpus, texts=texts)

    def _with_typos(self, text: str, stream: np.random.Generator) -> str:
        pieces = _WORD.split(text)  # words at the odd places
        # Every word gets a draw, so that a higher rate includes a lower one's typos.
        draws = stream.random((len(pieces) // 2, 3))
        for word in np.flatnonzero(draws[:, 0] < self.level).tolist():
            pieces[2 * word + 1] = _typo(pieces[2 * word + 1], *draws[word, 1:])
        return "".join(pieces)


def _typo(word: str, where: float, how: float) -> str:
    """One letter dropped, doubled, swapped with the next, or replaced by the adjacent key."""
    place = int(where * len(word))
    before, letter, after = word[:place], word[place], word[place + 1 :]
    beside = _RIGHT.get(letter) or _LEFT.get(letter, letter)
    endings = [after, 2 * letter + after, after[:1] + letter + after[1:], beside + after]
    changed = [ending for ending in endings if ending != letter + after]
    return before + changed[int(how * len(changed))]
