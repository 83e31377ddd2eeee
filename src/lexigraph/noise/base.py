"""What every kind of noise provides."""

import dataclasses
from typing import Any, ClassVar, Literal, Self

from lexigraph.corpus import Corpus
from lexigraph.parts import Part, Seed


class Noise(Part):
    """Changes the corpus or the features, before anything is derived from them.

    Its level is one number, or a list of them that share one clean fit.
    """

    when: Literal["test", "always"]
    seed: Seed

    level_setting: ClassVar[str]

    @property
    def levels(self) -> list[float]:
        level = getattr(self, self.level_setting)
        return level if isinstance(level, list) else [level]

    @property
    def level(self) -> float:
        return self.levels[0]

    def at(self, level: float) -> Self | None:
        """This noise at one level. Level 0 is no noise at all."""
        if level and self.levels == [level]:
            return self
        changes: dict[str, Any] = {self.level_setting: level}
        return dataclasses.replace(self, **changes) if level else None

    def on_corpus(self, corpus: Corpus) -> Corpus:
        return corpus

    def on_features(self, features: Any, ids: list[str]) -> Any:
        """The fitted rows come first, then any new ones in blocks."""
        return features

    def facts(self, features: Any) -> dict[str, float]:
        """Figures about the clean features that a reader needs in order to compare levels."""
        return {}
