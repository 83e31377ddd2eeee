"""The default tokeniser, for any language."""

import re
import unicodedata
from itertools import pairwise

import regex

from lexigraph.text.base import Tokenizer

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_UNSPACED_RUN = regex.compile(rf"((?:[{_UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*)+)", regex.VERSION1)
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*|[\p{So}\p{Sc}!?]")
_ASCII_WORD = re.compile(r"[a-z0-9]+|[$!?]")  # the same, twice as fast
_CHARACTER = regex.compile(r".\p{M}*")
_PIECE = regex.compile(
    rf"(?:{_UNSPACED}\p{{M}}*){{1,2}}|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+|[\p{{So}}\p{{Sc}}!?]",
    regex.VERSION1,
)


def pieces(text: str) -> list[str]:
    """The distinct words of a raw text, to explain it by. Unspaced scripts go two characters at a time."""
    return list(dict.fromkeys(piece.lower() for piece in _PIECE.findall(text)))


def without_pieces(text: str, unwanted: set[str]) -> str:
    return _PIECE.sub(lambda piece: " " if piece[0].lower() in unwanted else piece[0], text)


class UnicodeWords(Tokenizer, kind="text/unicode"):
    """Case-folded runs of letters and digits, and emoji, currency signs, `!` and `?`.

    A script written without spaces gives its characters and each pair of neighbouring characters.
    """

    def split(self, text: str) -> list[str]:
        if text.isascii():
            return _ASCII_WORD.findall(text.lower())
        words: list[str] = []
        text = unicodedata.normalize("NFKC", text.replace("™", " ")).casefold()  # NFKC would glue on "TM"
        for place, piece in enumerate(_UNSPACED_RUN.split(text)):
            if place % 2:
                characters = _CHARACTER.findall(piece)
                words += [*characters, *map("".join, pairwise(characters))]
            else:
                words += _WORD.findall(piece)
        return words
