"""Pretrained encoders of the kinds that people publish, each built here in miniature."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from lexigraph.core.errors import UserError
from lexigraph.core.storage import saved_model
from lexigraph.core.storage.cache import Cache
from lexigraph.experiments.config import wiring
from lexigraph.features import encoder as encoder_module
from lexigraph.models.base import Sizes
from toys import documents_of, settings_of, tiny_encoder

pytestmark = pytest.mark.slow

TEXTS = ["apple pear", "small hammer drill saw", "owl", "new crow wren"]
DOCUMENTS = documents_of(TEXTS)


@pytest.fixture(scope="module")
def library():
    return pytest.importorskip("sentence_transformers")


def encoder_of(folder, *more):
    chosen = "model=swem", "features=encoder", f"features.name={folder}", "trainer.precision=32-true"
    return wiring.pipeline(settings_of(*chosen, *more)).features


def transformer_of(folder):
    pipeline = wiring.pipeline(settings_of("model=transformer", f"model.name={folder}"))
    pipeline.features.fit(DOCUMENTS, Cache())
    pipeline.learner.network.initialize(Sizes(classes=2, rows=4, features=0, nodes=0))
    return pipeline.learner.network


def vectors_of(encoder, documents=DOCUMENTS):
    """The unit vectors of a fit, which the saved encoder must give again."""
    features = encoder.fit(documents, Cache())
    saved_model.save(encoder, Path("saved"))
    np.testing.assert_allclose(saved_model.load(Path("saved")).transform(documents), features, atol=1e-4)
    return features * encoder.spread + encoder.mean


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def edit_json(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(tiny_encoder(), tmp_path / "encoder"))


@pytest.fixture
def static(library, tmp_path):
    """A static-embedding model's folder, and the vector of each word."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder())
    weights = np.random.default_rng(0).normal(0, 15_000, (len(tokenizer), 64)).clip(-6e4, 6e4).astype("f2")
    module = library.sentence_transformer.modules.StaticEmbedding(tokenizer, weights)
    library.SentenceTransformer(modules=[module], device="cpu").save(
        str(tmp_path / "static"), create_model_card=False
    )
    return tmp_path / "static", {word: weights[row].astype(float) for word, row in tokenizer.vocab.items()}


def test_a_float16_checkpoint_is_computed_in_float32(library, folder):
    from transformers import BertModel

    model = BertModel.from_pretrained(folder)
    model.encoder.layer[-1].output.LayerNorm.weight.data.fill_(20_000)
    model.half().save_pretrained(folder)
    as_published = library.SentenceTransformer(str(folder), device="cpu")
    assert not np.nan_to_num(as_published.encode(TEXTS, normalize_embeddings=True)[0]).any()

    np.testing.assert_allclose(
        vectors_of(encoder_of(folder)), unit(as_published.float().encode(TEXTS)), atol=1e-5
    )
    assert {weight.dtype for weight in transformer_of(folder).parameters()} == {torch.float32}


def test_static_embeddings_are_the_mean_of_the_first_words(static):
    folder, words = static
    expected = [sum(map(words.get, text.split()[:3]), np.zeros(64)) for text in [*TEXTS, ""]]
    found = vectors_of(encoder_of(folder, "features.max_length=3"), documents_of([*TEXTS, ""]))
    np.testing.assert_allclose(found, unit(np.array(expected)), atol=1e-5)


def test_static_embeddings_cannot_be_fine_tuned(static):
    with pytest.raises(UserError, match="Cannot load the encoder"):
        transformer_of(static[0])


def test_the_prefix_goes_before_every_text_and_is_saved(library):
    model = library.SentenceTransformer(tiny_encoder(), device="cpu")
    expected = unit(model.encode([f"old: {text}" for text in TEXTS]))
    assert np.abs(expected - unit(model.encode(TEXTS))).max() > 0.01
    found = vectors_of(encoder_of(tiny_encoder(), 'features.prefix="old: "'))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_transformer_reads_the_prefix_too():
    def subwords(texts, *more):
        chosen = settings_of("model=transformer", f"model.name={tiny_encoder()}", *more)
        return wiring.pipeline(chosen).features.fit(documents_of(texts), Cache()).rows

    assert subwords(["owl"], 'features.prefix="old "') == subwords(["old owl"]) != subwords(["owl"])


def test_the_model_is_loaded_once(library, monkeypatch):
    loads, load = [], library.SentenceTransformer
    monkeypatch.setattr(library, "SentenceTransformer", lambda *a, **k: loads.append(a) or load(*a, **k))
    encoder = encoder_of(tiny_encoder())
    np.testing.assert_allclose(encoder.fit(DOCUMENTS, Cache()), encoder.transform(DOCUMENTS), atol=1e-5)
    assert len(loads) == 1


def test_transformers_is_told_not_to_download_gpu_kernels(monkeypatch):
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    assert not transformer_of(tiny_encoder()).encoder.use_kernels


def test_the_encoder_follows_the_trainers_devices_and_does_not_store_them(library, monkeypatch):
    asked = []
    monkeypatch.setattr(
        encoder_module, "own_device", lambda *given: asked.append(given) or torch.device("cpu")
    )
    monkeypatch.setattr(
        encoder_module, "predicting_device", lambda: asked.append("any") or torch.device("cpu")
    )
    options, cache = ("trainer.accelerator=cuda", "trainer.devices=[2]"), Cache(Path("cache"))
    vectors_of(encoder_of(tiny_encoder(), *options))
    assert asked == [("cuda", [2]), "any"]
    assert "devices" not in Path("saved/parts.json").read_text()

    encoder_of(tiny_encoder(), *options).fit_cached(DOCUMENTS, cache)
    cached = encoder_of(tiny_encoder(), options[0], "trainer.devices=[1]")
    cached.fit_cached(DOCUMENTS, cache)
    assert len(asked) == 3
    cached.transform(DOCUMENTS)
    assert asked[3:] == [("cuda", [1])]


@pytest.mark.parametrize("place", ["new type", "stock type", "module"])
def test_a_models_own_code_is_refused_and_never_run(library, folder, tmp_path, place):
    if place == "module":
        library.SentenceTransformer(tiny_encoder(), device="cpu").save(str(folder), create_model_card=False)
        edit_json(folder / "modules.json", lambda modules: [modules[0], modules[1] | {"type": "own.Own"}])
    else:
        own = {"auto_map": {"AutoConfig": "own.OwnConfig", "AutoModel": "own.Own"}}
        own["model_type"] = "own" if place == "new type" else "bert"
        edit_json(folder / "config.json", lambda config: config | own)
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")

    with pytest.raises(UserError, match="needs Python code of its own"):
        encoder_of(folder).fit(DOCUMENTS, Cache())
    if place != "module":  # fine-tuning does not read the modules
        with pytest.raises(UserError, match="needs Python code of its own"):
            transformer_of(folder)
    assert not (tmp_path / "ran").exists()


def test_a_model_whose_code_transformers_has_adopted_is_accepted(folder):
    edit_json(folder / "config.json", lambda config: config | {"auto_map": {"AutoModel": "own.BertModel"}})
    np.testing.assert_allclose(vectors_of(encoder_of(folder)), vectors_of(encoder_of(tiny_encoder())))


def test_damaged_weights_are_named(folder):
    weights = folder / "model.safetensors"
    content = weights.read_bytes()
    weights.write_bytes(content[:-100])
    with pytest.raises(UserError, match="Cannot load the encoder"):
        encoder_of(folder).fit(DOCUMENTS, Cache())
    weights.write_bytes(content[:-20_000] + b"\xff" * 20_000)
    with pytest.raises(UserError, match="not numbers"):
        encoder_of(folder).fit(DOCUMENTS, Cache())
