"""The default tokeniser, for any language."""

import re
import unicodedata
from itertools import pairwise

import regex

from lexigraph.text.base import Tokenizer

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_UNSPACED_RUN = regex.compile(rf"((?:[{_UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*)+)", regex.VERSION1)
_CHARACTER = regex.compile(r".\p{M}*")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}+")  # soft hyphens, zero-width characters
# Lost in upper case: the Turkish dotless i, and Greek accents.
_LOST_IN_CAPITALS = dict(zip("\u0131άέήίόύώ", "iαεηιουω", strict=True))
_HAS_LOST = re.compile(f"[{''.join(_LOST_IN_CAPITALS)}]")

_RUN, _SIGN = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*", r"[\p{So}\p{Sc}!?]"
_LETTER_AND_SIGN = r"[a-zA-Z](?:\+\+|[+#](?![\p{L}\p{N}]))"  # c++, c#, a+
_EMOTICON = r"[:;=]['-]?[()](?![\p{L}\p{N}])"
_WORD = regex.compile(f"{_RUN}|{_SIGN}")
_WORD_OR_SYMBOL = regex.compile(rf"{_LETTER_AND_SIGN}|{_RUN}(?:\+\+)?|{_SIGN}|{_EMOTICON}")

# The same two for ASCII, twice as fast. The second must start with a character class to be so.
_ASCII_WORD = re.compile(r"[a-z0-9]+|[$!?]")
_ASCII_WORD_OR_SYMBOL = re.compile(
    r"""[a-z0-9$!?:;=] (?:
        (?<=[a-z0-9]) (?: [a-z0-9]++ (?:\+\+|) | \+\+ | (?<=[a-z]) [+#] (?![a-z0-9]) | )
        | (?<=[$!?])
        | ['-]? [()] (?![a-z0-9])
    )""",
    re.VERBOSE,
)
# Most texts have no symbol to keep, and `str.split` is faster still. This marks each such symbol with $.
_PLAIN = bytes(
    ord("$" if sign in "$!?+#:;=" else sign.lower() if sign.isalnum() else " ")
    for sign in map(chr, range(128))
).ljust(256)

_SPACED_RUN = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+"
_PIECE = regex.compile(
    rf"(?:{_UNSPACED}\p{{M}}*){{1,2}}|{_LETTER_AND_SIGN}"
    rf"|{_SPACED_RUN}(?:{_INVISIBLE.pattern}{_SPACED_RUN})*(?:\+\+)?|{_SIGN}|{_EMOTICON}",
    regex.VERSION1,
)


def folded(text: str) -> str:
    """One spelling for a text, whatever its letter case, width and invisible characters."""
    if text.isascii():
        return text.lower()
    text = _case_folded(_INVISIBLE.sub("", text)).replace("i\u0307", "i")  # the dot of a Turkish capital
    return _HAS_LOST.sub(lambda letter: _LOST_IN_CAPITALS[letter[0]], text)


def _case_folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text.replace("™", " ")).casefold()  # NFKC would glue on "TM"


def pieces(text: str) -> list[str]:
    """The distinct words of a raw text, for explanations. Unspaced scripts go two characters at a time."""
    spellings: dict[str, str] = {}
    for piece in _PIECE.findall(text):
        spellings.setdefault(folded(piece), _INVISIBLE.sub("", piece).replace("İ", "i").lower())
    return list(filter(None, spellings.values()))


def without_pieces(text: str, unwanted: set[str]) -> str:
    unwanted = set(map(folded, unwanted))
    return _PIECE.sub(lambda piece: " " if folded(piece[0]) in unwanted else piece[0], text)


class UnicodeWords(Tokenizer, kind="text/unicode"):
    """Case-folded runs of letters and digits, and emoji, currency signs, `!` and `?`.

    A script written without spaces gives its characters and each pair of neighbouring characters.
    """

    # Models of formats 1 and 2 were saved without these two.
    keep_symbols: bool = False  # c++, c# and :) are words
    fold_spellings: bool = False  # see `folded`

    def split(self, text: str) -> list[str]:
        if text.isascii():
            if "$" not in (plain := text.encode().translate(_PLAIN).decode()):
                return plain.split()
            return (_ASCII_WORD_OR_SYMBOL if self.keep_symbols else _ASCII_WORD).findall(text.lower())
        words: list[str] = []
        word = _WORD_OR_SYMBOL if self.keep_symbols else _WORD
        text = folded(text) if self.fold_spellings else _case_folded(text)
        for place, piece in enumerate(_UNSPACED_RUN.split(text)):
            if place % 2:
                characters = _CHARACTER.findall(piece)
                words += [*characters, *map("".join, pairwise(characters))]
            else:
                words += word.findall(piece)
        return words
