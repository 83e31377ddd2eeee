"""Word vectors from the user's file."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import Cache, file_fingerprint
from lexigraph.features.base import WordVectors
from lexigraph.features.vector_formats import read_vectors
from lexigraph.parts import Natural, Part, fitted, local_path
from lexigraph.stages import Documents
from lexigraph.text.tokens import Vocabulary
from lexigraph.text.unicode import folded


class VectorTable(Part, kind="features/vector_table"):
    """The vectors of a corpus's words and, for new texts, of the first `extra_words` in the file."""

    extra_words: Natural

    vocabulary: Vocabulary = fitted()
    vectors: np.ndarray = fitted()

    version: ClassVar[int] = 2

    def read(self, path: Path, corpus_words: list[str]) -> None:
        stored = read_vectors(path)
        # Tokens are in lower case. If the file lacks "paris", its commonest other casing is used.
        spellings = {folded(word): word for word in reversed(stored.index_to_key)}
        extra = [folded(word) for word in stored.index_to_key[: self.extra_words]]
        keys = {
            word: word if word in stored.key_to_index else spellings.get(word, word)
            for word in [*corpus_words, *extra]
        }
        words = [word for word, key in keys.items() if key in stored]  # a fastText model has every word
        if set(words).isdisjoint(corpus_words):
            raise UserError(f"{path} has none of the dataset's words. Give vectors of the texts' language.")
        self.vocabulary, self.vectors = Vocabulary(words=words), stored[[keys[word] for word in words]]
        if not np.isfinite(self.vectors).all():
            raise UserError(f"{path} holds NaN or infinite numbers. Export the vectors again.")


class VectorFile(WordVectors, kind="features/vectors"):
    path: str = local_path()
    extra_words: Natural

    table: VectorTable = fitted()

    def reads(self, documents: Documents) -> None:
        return None  # the table is cached instead, by the file's content alone

    def learn(self, documents: Documents, cache: Cache) -> None:
        path, words = Path(self.path).expanduser(), documents.tokens.words
        if not path.is_file():
            raise UserError(f"There is no file of word vectors at {path}. Check the path.")
        self.table = VectorTable(extra_words=self.extra_words)
        cache.fit(self.table, [file_fingerprint(path), words], lambda: self.table.read(path, words))

    def vectors(self, words: Sequence[str]) -> np.ndarray:
        places = self.table.vocabulary.find(words)
        return self.table.vectors[places] * (places >= 0)[:, None]
