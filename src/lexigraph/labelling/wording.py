"""A table's labelled rows and n-grams, whichever model the run has, and before there is one."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import Corpus
from lexigraph.features.ngrams import Ngrams
from lexigraph.stages import Documents
from lexigraph.text.unicode import UnicodeWords

WORDS = UnicodeWords(keep_symbols=True, fold_spellings=True)
LONGEST_TEXT = 1000  # characters that are read


def labelled_rows(corpus: Corpus) -> np.ndarray:
    return np.array([bool(label) for label in corpus.labels or [""] * len(corpus)], bool)


def ngrams_of(texts: Sequence[str]) -> tuple[Ngrams, csr_array]:
    """The fitted stage, and the texts' rows of length 1."""
    openings = [text[:LONGEST_TEXT] for text in texts]
    stage = Ngrams(character_lengths=[4], max_terms=150_000)
    documents = Documents(Corpus(ids=[""] * len(texts), texts=openings), WORDS.transform(openings), 0)
    return stage, stage.fit(documents, Cache())
