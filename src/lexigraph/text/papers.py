"""The preprocessing of TextGCN (Yao et al. 2019), which the hybrid paper inherits. English only."""

import re
import string
from collections.abc import Sequence
from typing import ClassVar

from lexigraph.core.errors import UserError
from lexigraph.parts import Count, fitted
from lexigraph.text.base import Tokenizer
from lexigraph.text.lost import ASCII_ONLY, in_other_scripts
from lexigraph.text.tokens import Tokens, Vocabulary

_KEPT = (string.ascii_letters + string.digits + "(),!?'`").encode()
_BLANK_THE_REST = bytes(byte if byte in _KEPT else ord(" ") for byte in range(256))
_SPACED = {ending: f" {ending}" for ending in ("'s", "'ve", "n't", "'re", "'d", "'ll")}
_SPACED |= {mark: f" {mark} " for mark in ",!()?"}


class PapersWords(Tokenizer, kind="text/papers"):
    min_count: Count
    drop_stop_words: bool

    vocabulary: Vocabulary = fitted()

    drops_words: ClassVar[bool] = True

    def split(self, text: str) -> list[str]:
        # Any character outside ASCII becomes bytes that are all blanked.
        text = text.encode(errors="surrogatepass").translate(_BLANK_THE_REST).decode()
        for old, new in _SPACED.items():
            text = text.replace(old, new)
        return text.lower().split()

    def fit(self, texts: Sequence[str]) -> Tokens:
        from bm25s.stopwords import STOPWORDS_EN_PLUS  # NLTK's 179 words, with nothing to download

        if 2 * (erased := in_other_scripts(texts)) > len(texts):
            raise UserError(
                f"Tokenising would erase the script of {erased:,} of {len(texts):,} texts: {ASCII_ONLY}"
            )
        tokens = super().fit(texts)
        dropped = set(STOPWORDS_EN_PLUS if self.drop_stop_words else ())
        frequent = tokens.commonest(self.min_count).words
        self.vocabulary = Vocabulary(words=[word for word in frequent if word not in dropped])
        return tokens.within(self.vocabulary)

    def transform(self, texts: Sequence[str]) -> Tokens:
        return super().transform(texts).within(self.vocabulary)


class TextSgcWords(PapersWords, kind="text/textsgc"):
    """The cleaning in Wu et al.'s code, which deletes punctuation: "cs.cmu.edu" stays one word."""

    def split(self, text: str) -> list[str]:
        return re.sub(r"[^A-Za-z0-9\s]", "", text).lower().split()
