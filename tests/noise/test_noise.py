import numpy as np
import pytest
import torch
from scipy.sparse import csr_array, random_array, triu

from lexigraph.corpus import Corpus, Relation, numbered
from lexigraph.noise import gaussian
from lexigraph.noise.edges import Edges
from lexigraph.noise.gaussian import Gaussian
from lexigraph.noise.typos import Typos
from lexigraph.ops.matrices import constant
from toys import fitted, toy_corpus

IDS = [str(row) for row in range(400)]


def gauss(sigma=0.5, relative=False, seed=0):
    return Gaussian(sigma=sigma, relative=relative, when="test", seed=seed)


def test_gaussian_noise_is_normal_independent_and_seeded():
    zeros = np.zeros((400, 300), np.float32)
    noise = gauss().on_features(zeros, IDS)
    assert noise.dtype == np.float32
    assert (noise.mean(), noise.std()) == pytest.approx((0, 0.5), abs=0.005)
    assert (abs(noise) < 0.5).mean() == pytest.approx(0.6827, abs=0.005)
    assert abs(np.triu(np.corrcoef(noise), 1)).max() < 0.35
    assert abs(np.triu(np.corrcoef(noise.T), 1)).max() < 0.35
    np.testing.assert_array_equal(gauss().on_features(zeros[:2], ["7", "3"]), noise[[7, 3]])
    assert not np.allclose(gauss(seed=1).on_features(zeros, IDS), noise)


@pytest.mark.parametrize("layout", [np.array, csr_array])
def test_the_spread_is_the_root_of_the_mean_column_variance(layout):
    assert gauss().facts(layout(np.float32([[0, 5], [4, 5]]))) == {"spread": pytest.approx(2**0.5)}


def test_relative_noise_on_new_rows_goes_by_the_fitted_rows():
    noise, new = gauss(relative=True), np.zeros((1, 1), np.float32)
    noise.on_features(np.float32([[0], [6]]), ["a", "b"])
    np.testing.assert_allclose(noise.on_features(new, ["c"]), gauss(1.5).on_features(new, ["c"]))


def test_sparse_noise_equals_dense_noise_forwards_and_backwards(monkeypatch):
    monkeypatch.setattr(gaussian, "ENTRIES_PER_BLOCK", 100)
    sparse = random_array((400, 30), density=0.1, format="csr", dtype=np.float32, rng=0)
    rows, results = np.arange(390, 0, -7), []
    for features in (sparse, sparse.toarray()):
        weight = torch.linspace(-1, 1, 60).view(30, 2).requires_grad_()
        product = constant(gauss().on_features(features, IDS)[rows], weight.device) @ weight
        results.append((product, *torch.autograd.grad(product.square().mean(), weight)))
    torch.testing.assert_close(*results)


def misspelt(texts, rate, ids=IDS):
    corpus = Corpus(ids=ids[: len(texts)], texts=texts)
    return Typos(rate=rate, when="test", seed=0).on_corpus(corpus).texts


def test_a_typo_is_one_slip_and_spares_the_rest():
    slips = {"p", "u", "uup", "upp", "pu", "ip", "uo"}
    assert set(misspelt(["2 up, a!"] * 400, 1)) == {f"2 {slip}, a!" for slip in slips}
    assert misspelt(["", "未知 éé"], 1)[0] == ""


def test_typos_hit_their_share_of_words_whatever_the_batch():
    texts = ["kettle " * 10] * 400
    few, many = (np.array([text.split() for text in misspelt(texts, rate)]) for rate in (0.1, 0.3))
    assert ((few != "kettle").mean(), (many != "kettle").mean()) == pytest.approx((0.1, 0.3), abs=0.02)
    assert (few == many)[few != "kettle"].all()
    assert misspelt(texts[:1], 0.3, ["7"])[0].split() == many[7].tolist()


def damaged(corpus, rate, rewired):
    return Edges(rate=rate, rewired=rewired, when="test", seed=0).on_corpus(corpus)


@pytest.mark.parametrize(("rewired", "left"), [(0, 0.6), (0.5, 0.8), (1, 1)])
def test_links_are_dropped_or_rewired_and_stay_undirected(rewired, left):
    corpus = toy_corpus(900)
    clean, noisy = corpus.links["links"].matrix, damaged(corpus, 0.4, rewired).links["links"].matrix
    assert (noisy != noisy.T).nnz == 0
    assert not noisy.diagonal().any()
    assert triu(noisy * clean).nnz / triu(clean).nnz == pytest.approx(0.6, abs=0.03)
    assert noisy.nnz / clean.nnz == pytest.approx(left, abs=0.03)


def test_new_rows_are_rewired_to_stored_rows():
    corpus = toy_corpus(900)
    new, stored = corpus.take(np.arange(300)), numbered(corpus.ids[300:])
    clean, noisy = (each.links["links"].onto(stored) for each in (new, damaged(new, 1, 1)))
    np.testing.assert_array_equal(noisy.sum(1), clean.sum(1))
    assert (noisy * clean).nnz < 0.05 * clean.nnz


def test_interactions_move_to_other_items():
    log = Relation(matrix=csr_array(3 * np.eye(400, dtype=np.float32)), targets=IDS)
    noisy = damaged(Corpus(ids=IDS, texts=IDS, interactions=log), 0.25, 1).interactions.matrix
    assert (noisy.sum(1) == 3).all()
    assert (noisy.diagonal() == 0).mean() == pytest.approx(0.25, abs=0.05)


STUDIES = [
    "model=stgcn noise=gaussian noise.sigma={} noise.relative=true",
    "model=tfidf_lr noise=gaussian noise.sigma={}",
    "model=stgcn features=tfidf noise=gaussian noise.sigma={}",
    "model=stgcn features=tfidf noise=edges noise.rate={}",
    "model=stgcn features=tfidf graph=knn noise=typos noise.rate={}",
    "model=cnn_rand noise=typos noise.rate={}",
    "model=textgcn noise=typos noise.rate={}",
    "model=graph_cnn noise=typos noise.rate={}",
]


def run(options, *more):
    return fitted(toy_corpus(), *options.split(), "trainer.max_epochs=3", "trainer.accelerator=cpu", *more)


def same(first, second):
    columns = [(each.predicted, each.confidence, each.scores["loss"]) for each in (first, second)]
    return all(map(np.array_equal, *columns))


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.slow
def test_levels_share_a_fit_and_reach_fitted_and_new_rows(study):
    evaluation = run(study.format("[0,0.9]"), "inductive=true")
    clean, noisy = evaluation.predict(), evaluation.predict(0.9)
    for rows in (evaluation.present, evaluation.absent):
        assert (noisy.confidence[rows] != clean.confidence[rows]).mean() > 0.5
    assert same(evaluation.predict(0.9), noisy)
    evaluation.noise = None
    assert same(evaluation.predict(), clean)


@pytest.mark.slow
@pytest.mark.parametrize("inductive", ["inductive=false", "inductive=true"])
@pytest.mark.parametrize("study", STUDIES)
def test_noise_in_training_changes_the_model_unless_its_level_is_0(study, inductive):
    clean = run(study.partition(" noise=")[0], inductive)
    zero, noisy = (run(study.format(level), "noise.when=always", inductive) for level in (0, 0.5))
    assert same(zero.predict(), clean.predict())
    assert np.isfinite(noisy.predict().scores["loss"]).all()
    assert not np.allclose(*(each.pipeline.predict_proba(toy_corpus()) for each in (clean, noisy)))


def test_the_recorded_spread_is_that_of_the_clean_features():
    evaluation = run("model=fasttext noise=gaussian noise.sigma=3 noise.when=always")
    assert evaluation.noise.facts(evaluation.inputs.features)["spread"] == pytest.approx(1, abs=1e-3)
