import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from lexigraph.core.storage.cache import Cache
from lexigraph.features.ngrams import Ngrams
from lexigraph.ops.terms import text_hashes
from toys import documents_of, toy_corpus


def pairs(text):
    return [f"{left} {right}" for left, right in zip(["", *text.split()], [*text.split(), ""], strict=True)]


def test_ngrams_give_the_cosines_of_scikit_learn():
    texts, new = toy_corpus(40).texts, ["pear pear saws", "applesauce", "qqq", "old owl"]
    stage = Ngrams(character_lengths=[3, 4, 5], max_terms=10_000)
    stored, found = stage.fit(documents_of(texts), Cache()), stage.transform(documents_of(new))
    references = {
        TfidfVectorizer(sublinear_tf=True): 1,
        TfidfVectorizer(sublinear_tf=True, min_df=2, analyzer=pairs): 0.7,
        TfidfVectorizer(sublinear_tf=True, min_df=2, analyzer="char_wb", ngram_range=(3, 5)): 1,
    }
    blocks = [
        weight * each.fit(texts).transform(texts + new).toarray() for each, weight in references.items()
    ]
    expected = normalize(np.hstack(blocks))
    np.testing.assert_allclose((found @ stored.T).toarray(), expected[40:] @ expected[:40].T, atol=1e-5)
    words = stage.leading(found, 1) @ stage.leading(stored, 1).T
    np.testing.assert_allclose(words.toarray(), blocks[0][40:] @ blocks[0][:40].T, atol=1e-5)


def test_ngrams_keep_the_commonest_terms():
    stage = Ngrams(character_lengths=[3], max_terms=1)
    stage.fit(documents_of(["b a", "c a", "a"]), Cache())
    assert np.concatenate(stage.hashes).tolist() == text_hashes(["a", "a ", " a "]).tolist()


def test_copies_change_neither_the_terms_nor_their_weights():
    texts = toy_corpus(60).texts
    once, thrice = (
        Ngrams(character_lengths=[3], max_terms=1000).fit(documents_of(texts * times), None)
        for times in (1, 3)
    )
    np.testing.assert_array_equal(once.toarray(), thrice[:60].toarray())
