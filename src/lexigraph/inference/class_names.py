"""What a taxonomy says of its classes, as n-grams that a text can be compared with."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import Corpus, path_levels
from lexigraph.features.ngrams import Ngrams
from lexigraph.parts import Part
from lexigraph.stages import Documents
from lexigraph.text.tokens import Tokens
from lexigraph.text.unicode import UnicodeWords

MOST_TERMS = 100_000  # of each kind
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"))
_WORDS = UnicodeWords(keep_symbols=True, fold_spellings=True)


class ClassNames(Part, kind="confidence/class_names"):
    ngrams: Ngrams
    # Each is name-only classes × terms.
    leaves: csr_array
    descriptions: csr_array
    parents: csr_array
    rivals: csr_array  # terms × labelled classes, for their own names

    @classmethod
    def of(
        cls, texts: list[str], described: dict[str, str], labelled: list[str], separator: str | None
    ) -> tuple[Self, csr_array]:
        """Also returns the vectors of `texts`."""
        paths = [path_levels(name, separator) for name in [*described, *labelled]]
        root, count = int(len({path[0] for path in paths}) == 1), len(described)  # a shared root says nothing
        rows = list(map(_WORDS.split, texts))
        uses = Counter(chain.from_iterable(rows))

        def worded(names: Iterable[str]) -> list[list[str]]:
            return [[_usual_form(word, uses) for word in _WORDS.split(name)] for name in names]

        leaves, descriptions = worded(path[-1] for path in paths), worded(described.values())
        # Twice, since an n-gram needs two rows, and a name's may occur only in rows that are yet to come.
        tokens = Tokens.of([*rows, *2 * [*leaves[:count], *descriptions]])
        ngrams = Ngrams(character_lengths=[3, 4, 5], max_terms=MOST_TERMS)
        vectors = ngrams.fit(Documents(Corpus(ids=[], texts=[]), tokens, len(paths)), Cache())[: len(texts)]
        parents = worded(" ".join(path[root:-1]) for path in paths[:count])
        names = cls(
            ngrams=ngrams,
            leaves=_name_vectors(ngrams, leaves[:count]),
            descriptions=_name_vectors(ngrams, descriptions),
            parents=_name_vectors(ngrams, parents),
            rivals=csr_array(_name_vectors(ngrams, [*leaves[count:], []]).T),
        )
        return names, vectors

    def vectors(self, texts: list[str]) -> csr_array:
        return self.ngrams.of_tokens(_WORDS.transform(texts))

    def best_rival(self, vectors: csr_array) -> np.ndarray:
        """Each row's largest cosine with the name of a labelled class."""
        from lexigraph.ops.products import top_product  # imports Numba

        return top_product(vectors, self.rivals, 1).sum(1)


def _name_vectors(ngrams: Ngrams, names: list[list[str]]) -> csr_array:
    """Empty for a name without words, which would otherwise match every text without words."""
    worded = np.array([*map(bool, names)])
    return csr_array(ngrams.of_tokens(Tokens.of(names)) * worded[:, None])


def _usual_form(word: str, uses: Counter[str]) -> str:
    """The class is Lotions, and its rows say lotion."""
    singulars = [word.removesuffix(end) + start for end, start in _PLURALS if word.endswith(end)]
    return max([word, *(form for form in singulars if len(form) > 2)], key=uses.__getitem__)
