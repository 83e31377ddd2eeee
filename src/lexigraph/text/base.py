"""What every tokeniser provides."""

from collections.abc import Sequence
from typing import ClassVar

from lexigraph.core.console import progress
from lexigraph.parts import Part
from lexigraph.text.tokens import Tokens


class Tokenizer(Part):
    drops_words: ClassVar[bool] = False  # whether `transform` leaves out those that `fit` did not keep

    def split(self, text: str) -> list[str]:
        raise NotImplementedError

    def fit(self, texts: Sequence[str]) -> Tokens:
        return Tokens.of(map(self.split, progress(texts, "Tokenising", unit=" texts")))

    def transform(self, texts: Sequence[str]) -> Tokens:
        return Tokens.of(map(self.split, texts))
