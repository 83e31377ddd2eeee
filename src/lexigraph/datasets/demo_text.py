"""Made-up categories and texts. A word is a number until it is written out, so that drawing is vectorised."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from lexigraph.core.errors import UserError

SIBLINGS = 5  # classes on one shelf, which share words and are mistaken for one another
SHELVES = 6  # shelves in one department
KEYWORDS = 8  # words typical of one class, and of one shelf
MISSPELLINGS = 3  # ways to get one word wrong
SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvwz" for vowel in "aeiou"]
TEXTS_PER_BLOCK = 100_000  # texts drawn at a time


def make_word(word: int, mistake: int = 0) -> str:
    """A different word for every number, shorter for small ones; mistakes 1 to 3 are its typos."""
    base, length = len(SYLLABLES), 2
    while word >= base**length:
        word -= base**length
        length += 1
    digits = (word + 1) * 2_654_435_761 % base**length  # so that neighbouring numbers look unrelated
    text = "".join(SYLLABLES[digits // base**place % base] for place in range(length))
    if not mistake:
        return text
    at = 1 + word % (len(text) - 2)
    dropped, doubled, swapped = text[at + 1], text[at] + text[at : at + 2], text[at + 1] + text[at]
    return text[:at] + (dropped, doubled, swapped)[mistake - 1] + text[at + 2 :]


def zipf(rng: Generator, ranks: int, size: int, flat: float = 1) -> np.ndarray:
    """Numbers below `ranks`, each about as likely as 1 / (number + flat)."""
    return (flat * (1 + ranks / flat) ** rng.random(size) - flat).astype(np.int64)


def draw_classes(rng: Generator, rows: int, classes: int) -> np.ndarray:
    """Each row's class. Sizes are long-tailed and no class is empty."""
    if classes > rows:
        raise UserError(f"dataset.classes={classes} is more than dataset.rows={rows}. Ask for fewer classes.")
    ranks = np.concatenate([np.arange(classes), zipf(rng, classes, rows - classes, flat=2 + classes / 200)])
    return rng.permutation(classes)[rng.permutation(ranks)]


def swap_with_siblings(rng: Generator, labels: np.ndarray, classes: int, share: float) -> np.ndarray:
    """`labels` with about `share` of them drawn again from the same shelf."""
    first = labels - labels % SIBLINGS
    sibling = rng.integers(first, np.minimum(first + SIBLINGS, classes))
    return np.where(rng.random(len(labels)) < share, sibling, labels)


def category_paths(labels: np.ndarray, classes: int) -> list[str]:
    """Each label as `Department > Shelf > Class`."""
    levels = [(c // (SIBLINGS * SHELVES), c // SIBLINGS, c) for c in range(classes)]
    paths = [" > ".join(make_word(3 * n + depth).title() for depth, n in enumerate(path)) for path in levels]
    return [paths[label] for label in labels.tolist()]


def draw_texts(
    rng: Generator,
    topics: np.ndarray,
    classes: int,
    *,
    lengths: np.ndarray,
    common_words: int,
    topical: float,
    misspelt: float = 0,
) -> list[str]:
    """A text for each topic. A `topical` share of words are its class's or shelf's, the rest common."""
    pool = classes * KEYWORDS  # drawn with repeats, so that a keyword can belong to several classes
    keywords = rng.integers(pool, size=(2, classes, KEYWORDS))
    spellings = np.empty((pool + common_words) * (MISSPELLINGS + 1), object)
    texts: list[str] = []
    for start in range(0, len(topics), TEXTS_PER_BLOCK):
        counts = lengths[start : start + TEXTS_PER_BLOCK]
        topic = np.repeat(topics[start : start + TEXTS_PER_BLOCK], counts)
        size = len(topic)
        of_shelf = (rng.random(size) < 0.35).astype(int)
        keyword = keywords[of_shelf, np.where(of_shelf, topic // SIBLINGS, topic), zipf(rng, KEYWORDS, size)]
        words = np.where(rng.random(size) < topical, keyword, pool + zipf(rng, common_words, size, flat=10))
        mistakes = rng.integers(1, MISSPELLINGS + 1, size) * (rng.random(size) < misspelt)
        forms = words * (MISSPELLINGS + 1) + mistakes
        used = np.flatnonzero(np.bincount(forms))
        for form in used[~spellings[used].astype(bool)].tolist():
            spellings[form] = make_word(*divmod(form, MISSPELLINGS + 1))
        written = spellings[forms].tolist()
        texts += [" ".join(written[a:b]) for a, b in pairwise([0, *np.cumsum(counts).tolist()])]
    return texts
