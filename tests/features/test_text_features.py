"""FastText, TF-IDF, LDA and the encoder against the libraries that define them."""

import dataclasses

import gensim.models
import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import Cache
from lexigraph.experiments.config import wiring
from lexigraph.pipeline import Pipeline
from toys import documents_of, fitted, settings_of, tiny_encoder, toy_corpus

DOCUMENTS = documents_of(toy_corpus().texts, classes=3)


def stage(*overrides):
    return wiring.pipeline(settings_of("model=swem", *overrides)).features


@pytest.fixture
def trained_by_gensim(monkeypatch):
    """Collects the gensim models that a stage makes."""
    made, make = [], gensim.models.FastText
    monkeypatch.setattr(gensim.models, "FastText", lambda **kw: made.append(make(**kw)) or made[-1])
    return made


def test_fasttext_pools_as_gensim_does_unseen_words_included(trained_by_gensim):
    features = stage("features=fasttext", "features.standardize=false")
    features.fit(DOCUMENTS, Cache())
    pooled = features.transform(documents_of(["apple apples café apple", ""]))
    expected = trained_by_gensim[0].wv.get_sentence_vector(["apple", "apples", "café", "apple"])
    np.testing.assert_allclose(pooled, [expected, np.zeros(128)], atol=1e-6)


def test_fasttext_columns_are_standardised():
    pooled = stage("features=fasttext").fit(DOCUMENTS, Cache())
    np.testing.assert_allclose([pooled.mean(0), pooled.std(0)], [np.zeros(128), np.ones(128)], atol=1e-3)


@pytest.mark.parametrize("sublinear", [True, False])
def test_tfidf_equals_scikit_learns(sublinear):
    features = stage("features=tfidf", f"features.sublinear={sublinear}")
    ours = features.fit(DOCUMENTS, Cache())
    theirs = TfidfVectorizer(vocabulary=features.vocabulary.words, sublinear_tf=sublinear)
    np.testing.assert_allclose(
        ours.toarray(), theirs.fit_transform(DOCUMENTS.corpus.texts).toarray(), atol=1e-6
    )


def test_lda_learns_and_infers_as_stock_gensim_does():
    features = stage("features=lda")
    ours = features.fit(DOCUMENTS, Cache())
    counts = DOCUMENTS.tokens.within(features.vocabulary).counts().toarray()
    bags = [[(word, n) for word, n in enumerate(row) if n] for row in counts]
    stock = gensim.models.LdaModel(
        [bags[row] for row in np.random.default_rng(0).permutation(len(bags))],
        len(features.prior),
        dict(enumerate(features.vocabulary.words)),
        chunksize=-(-len(bags) // 8),
        passes=10,
        random_state=0,
    )
    stock_weights = stock.expElogbeta
    stock.expElogbeta = features.word_weights.T
    theirs = stock.inference(bags)[0]
    assert np.abs(ours - theirs / theirs.sum(1, keepdims=True)).mean() < 0.005
    np.testing.assert_allclose(features.word_weights.T, stock_weights, atol=0.01)


@pytest.mark.parametrize(
    ("model", "theirs"),
    [("tfidf_lr", LogisticRegression(tol=1e-6)), ("linear_svm", LinearSVC(intercept_scaling=100, tol=1e-6))],
)
def test_linear_models_find_scikit_learns_weights(model, theirs):
    corpus = toy_corpus()
    corpus.labels[::7] = ["tools"] * len(corpus.labels[::7])
    evaluation = fitted(corpus, f"model={model}", "optimizer.c=1", "optimizer.tolerance=1e-6")
    train, x = evaluation.split.rows("train"), evaluation.inputs.features.toarray()
    expected = theirs.fit(x[train], evaluation.labels[train]).decision_function(x)
    (logits,) = evaluation.pipeline.learner.logits(evaluation.inputs, np.arange(len(x)))
    np.testing.assert_allclose(logits.values, expected, atol=0.02)


@pytest.mark.slow
def test_an_encoder_travels_inside_the_saved_model(tmp_path):
    from sentence_transformers import SentenceTransformer

    corpus = toy_corpus(60)
    evaluation = fitted(
        corpus,
        "model=stgcn",
        "features=encoder",
        f"features.name={tiny_encoder()}",
        "trainer.precision=32-true",
    )
    encoder = evaluation.pipeline.features
    expected = SentenceTransformer(tiny_encoder()).encode(corpus.texts, normalize_embeddings=True)
    np.testing.assert_allclose(
        evaluation.inputs.features * encoder.spread + encoder.mean, expected, atol=1e-5
    )
    evaluation.pipeline.save(tmp_path / "model")
    assert tiny_encoder() not in (tmp_path / "model" / "parts.json").read_text()
    loaded = Pipeline.load(tmp_path / "model")
    np.testing.assert_allclose(
        loaded.predict_proba(corpus), evaluation.pipeline.predict_proba(corpus), atol=1e-4
    )

    stranger = dataclasses.replace(loaded.features)
    stranger.files = {"modules.json": np.frombuffer(b'[{"type": "os.system"}]', np.uint8)}
    with pytest.raises(UserError, match="not one that lexigraph will open"):
        stranger.transform(DOCUMENTS)


@pytest.mark.slow
def test_a_corpus_encoded_in_bfloat16_is_close_to_the_same_texts_as_new_ones(device):
    placed = f"trainer.accelerator={device.type}", "trainer.precision=bf16-mixed"
    encoder = stage("features=encoder", f"features.name={tiny_encoder()}", *placed)
    differences = np.abs(encoder.fit(DOCUMENTS, Cache()) - encoder.transform(DOCUMENTS))
    assert 1e-5 < differences.max() < 0.1
