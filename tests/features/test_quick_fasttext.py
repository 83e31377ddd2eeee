import numpy as np

from lexigraph.core.storage.cache import Cache
from lexigraph.features.quick_fasttext import QuickFastText
from toys import documents_of


def topical_texts():
    """Two sets of made-up words that never share a text, and share no n-gram."""
    random = np.random.default_rng(0)
    words = np.array(
        [chr(0x400 + number) * 2 for number in range(48, 80)] + [a + b for a in "abcd" for b in "stuvwxyz"]
    )
    return words, [" ".join(random.choice(words[32 * (row % 2) :][:32], 8)) for row in range(600)]


def test_words_of_one_topic_come_together_and_one_seed_gives_one_result():
    words, texts = topical_texts()
    stage = QuickFastText(dimensions=16, max_rows=10**6, seed=0, standardize=False)
    features = stage.fit(documents_of(texts), Cache())
    vectors = stage.vectors(words.tolist())
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = vectors @ vectors.T
    assert min(cosines[:32, :32].min(), cosines[32:, 32:].min()) > cosines[:32, 32:].max()
    np.testing.assert_array_equal(stage.unfitted().fit(documents_of(texts), Cache()), features)


def test_a_corpus_past_the_cap_gets_no_vectors():
    stage = QuickFastText(dimensions=16, max_rows=1, seed=0, standardize=True)
    assert stage.fit(documents_of(["a b", "a b"]), Cache()).shape == (2, 0)
    assert stage.transform(documents_of(["c"])).shape == (1, 0)
