import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest

from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import Cache
from lexigraph.features import vector_file
from lexigraph.features.vector_file import VectorFile
from lexigraph.pipeline import Pipeline
from toys import WORDS, documents_of, fitted, toy_corpus

VECTORS = {"the": [1, 0], "Paris": [0, 2], "PARIS": [5, 5], "Café": [7, 7], "café": [3, 4], "late": [9, 9]}
GLOVE = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items()).encode()
BINARY = b"6 2\n" + b"".join(f"{w} ".encode() + np.float32(v).tobytes() + b"\n" for w, v in VECTORS.items())


def fit(content, name="vectors.txt", cache=None, extra_words=1):
    Path(name).write_bytes(content)
    stage = VectorFile(path=name, extra_words=extra_words, standardize=False)
    return stage, stage.fit_cached(documents_of(["Paris café unknown", ""]), cache or Cache())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE),
        ("windows.txt", GLOVE.replace(b"\n", b"\r\n")),
        ("repeats.txt", GLOVE + b"the 8 8\n"),
        ("fasttext.vec", b"6 2\n" + GLOVE.replace(b"\n", b" \n")),
        ("word2vec.bin", BINARY),
        ("word2vec.bin.gz", gzip.compress(BINARY)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_reads_every_format(name, content):
    stage, pooled = fit(content, name)
    np.testing.assert_allclose(pooled, [[0.3, 0.9], [0, 0]], atol=1e-6)  # the mean of (0, 1) and (0.6, 0.8)
    assert pooled.dtype == np.float32
    assert stage.vectors(["the", "paris", "late"]).tolist() == [[1, 0], [0, 2], [0, 0]]


def test_a_fasttext_model_gives_vectors_to_words_it_never_saw():
    from gensim.models.fasttext import FastText, save_facebook_model

    model = FastText([["paris", "café"]], vector_size=4, min_count=1, bucket=50, workers=1)
    save_facebook_model(model, "saved.bin")
    stage, _ = fit(Path("saved.bin").read_bytes())
    np.testing.assert_allclose(stage.vectors(["paris", "unknown"]), model.wv[["paris", "unknown"]], atol=1e-6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pickle.dumps(VECTORS), "is a pickle"),
        (b"", "first line"),
        (b"id,text\n1,a\n", "first line"),
        (BINARY[:-8], "Give a whole"),
        (GLOVE + b"short 1 2 3\n", "Give a whole"),
        (b"autre 1 2\n", "none of the dataset's words"),
        (b"paris nan 2\n", "NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(content, cause):
    with pytest.raises(UserError, match=rf"vectors\.txt.*{cause}"):
        fit(content)


def test_a_missing_file_is_named():
    with pytest.raises(UserError, match=r"no file of word vectors at absent\.txt"):
        fitted(toy_corpus(), "model=swem", "features=vectors", "features.path=absent.txt")


def test_the_cache_goes_by_content(tmp_path, monkeypatch):
    cache = Cache(tmp_path / "cache")
    fit(GLOVE, cache=cache)
    changed, _ = fit(GLOVE.replace(b"0 2", b"0 6"), cache=cache)
    assert changed.vectors(["paris"]).tolist() == [[0, 6]]
    monkeypatch.delattr(vector_file, "read_vectors")
    renamed, _ = fit(GLOVE, "renamed.txt", cache)
    assert renamed.vectors(["paris"]).tolist() == [[0, 2]]


@pytest.mark.parametrize(
    "options",
    [
        "model=fasttext features=vectors features.path={}",
        "model=cnn_nonstatic features@features.vectors=vectors features.vectors.path={}",
        "model=stgcn features=tfidf graph=knn features@graph.vectors=vectors graph.vectors.path={}",
        "model=graph_cnn features@graph.vectors=vectors graph.vectors.path={}",
    ],
)
@pytest.mark.slow
def test_a_saved_model_needs_no_file_and_holds_no_path(options, tmp_path):
    file = tmp_path / "far" / "toy.txt"
    file.parent.mkdir()
    places = zip(WORDS.values(), ["1 0 0", "0 1 0", "0 0 1"], strict=True)
    file.write_text("".join(f"{word} {place}\n" for words, place in places for word in words))
    corpus = toy_corpus()
    evaluation = fitted(corpus, *options.format(file).split(), "cache_dir=cache", "trainer.max_epochs=2")
    evaluation.refit()  # reads the cache
    evaluation.pipeline.save(tmp_path / "model")
    file.unlink()
    assert str(tmp_path) not in (tmp_path / "model" / "parts.json").read_text()
    np.testing.assert_allclose(
        Pipeline.load(tmp_path / "model").predict_proba(corpus),
        evaluation.pipeline.predict_proba(corpus),
        atol=1e-3,
    )
