import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
from scipy.sparse import csr_array

from lexigraph.core.errors import UserError
from lexigraph.core.storage import archive, saved_model
from lexigraph.core.storage.cache import Cache
from lexigraph.corpus import Corpus, Relation
from lexigraph.experiments.config import wiring
from lexigraph.text.papers import PapersWords
from toys import documents_of, fitted, settings_of, tiny_encoder, toy_corpus

TEXTS = ["a b", "b c"]
RELATION = Relation(matrix=csr_array(np.eye(2, dtype=np.float32)), targets=["kind", "é"])


def fit_counting(cache, calls, texts=TEXTS, min_count=1):
    part = PapersWords(min_count=min_count, drop_stop_words=False)
    tokens = cache.fit(part, texts, lambda: calls.append(1) or part.fit(texts))
    return part.vocabulary.words, tokens.lists()


def test_the_cache_restores_the_part_and_the_result(tmp_path):
    cache, calls = Cache(tmp_path), []
    assert (
        fit_counting(cache, calls)
        == fit_counting(cache, calls)
        == (["b", "a", "c"], [["a", "b"], ["b", "c"]])
    )
    assert len(calls) == 1


def test_content_settings_and_version_each_change_the_key(tmp_path, monkeypatch):
    cache, calls = Cache(tmp_path), []
    fit_counting(cache, calls)
    fit_counting(cache, calls, texts=["a b", "b d"])
    fit_counting(cache, calls, min_count=2)
    monkeypatch.setattr(PapersWords, "version", 2)
    fit_counting(cache, calls)
    assert len(calls) == 4


@pytest.mark.parametrize("name", [archive.TREE, archive.ARRAYS])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:20], lambda data: data[:-1] + b"\x07", lambda data: b""]
)
def test_a_damaged_entry_is_rebuilt(tmp_path, name, damage):
    cache, calls = Cache(tmp_path), []
    first = fit_counting(cache, calls)
    path = cache.entries()[0] / name
    path.write_bytes(damage(path.read_bytes()))
    assert fit_counting(cache, calls) == fit_counting(cache, calls) == first
    assert len(calls) == 2


def test_each_user_of_a_stage_is_charged_for_it_once(tmp_path, monkeypatch):
    ticks = []
    monkeypatch.setattr("lexigraph.core.storage.cache.time", SimpleNamespace(perf_counter=lambda: sum(ticks)))

    def costs(*stages, folder=tmp_path):
        cache = Cache(folder)

        def fit(name, seconds, *mounted):
            def work():
                ticks.append(seconds)
                return [fit(*stage) for stage in mounted]

            return cache.fit(PapersWords(min_count=1, drop_stop_words=False), name, work)

        for stage in stages:
            fit(*stage)
        return sum(cache.charged.values()), cache.spent

    vectors, tokens = ("vectors", 10), ("tokens", 1)
    graph = ("graph", 100, vectors)
    assert costs(tokens, vectors) == (11, 11)
    assert costs(graph) == (110, 100)
    assert costs(graph) == (110, 0)
    assert costs(tokens, graph, vectors) == (111, 0)
    assert costs(tokens, graph, folder=None) == (111, 111)


def test_clearing_the_cache_spares_what_is_not_its_own(tmp_path):
    (tmp_path / "notes").mkdir()
    fit_counting(Cache(tmp_path), [])
    Cache(tmp_path).clear()
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]


def test_a_failed_save_leaves_the_earlier_model(tmp_path):
    saved_model.save(RELATION, tmp_path / "model")
    with pytest.raises(TypeError):
        saved_model.save(Relation(matrix=object(), targets=[]), tmp_path / "model")
    assert saved_model.load(tmp_path).targets == ["kind", "é"]
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_saving_never_replaces_other_files(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(UserError, match="something other than a saved model"):
        saved_model.save(RELATION, tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.json", json.dumps({"format_version": 99}), "has format 99.*Upgrade"),
        ("parts.json", json.dumps({"kind": "os/system", "settings": {}, "state": {}}), "no part of kind"),
        ("model.json", json.dumps({"format_version": 2, "xxh3_128": {}}), "damaged"),
        ("parts.json", "{", "damaged"),
        ("arrays.safetensors", "cut", "damaged"),
    ],
)
def test_a_model_that_cannot_be_opened_is_refused(tmp_path, name, content, message):
    saved_model.save(RELATION, tmp_path / "model")
    (tmp_path / "model/model.json").write_text(json.dumps({"format_version": 2}))  # without checksums
    (tmp_path / "model" / name).write_text(content)
    with pytest.raises(UserError, match=message):
        saved_model.load(tmp_path)


def flip_a_bit(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("name", [archive.TREE, archive.ARRAYS])
def test_any_flipped_bit_of_a_saved_model_is_noticed(tmp_path, name):
    saved_model.save(RELATION, tmp_path / "model")
    path = tmp_path / "model" / name
    for place in range(path.stat().st_size):
        flip_a_bit(path, place)
        with pytest.raises(UserError, match=f"damaged.*{name} has changed"):
            saved_model.load(tmp_path)
        flip_a_bit(path, place)
    assert saved_model.load(tmp_path).targets == RELATION.targets


def old_model(family, change):
    """A copy of a model of format 1, with its float arrays changed."""
    folder = shutil.copytree(Path(__file__).parents[1] / "saved_models/v1" / family / "model", Path("old"))
    arrays = safetensors.numpy.load_file(folder / archive.ARRAYS)
    arrays |= {name: change(array) for name, array in arrays.items() if array.dtype.kind == "f"}
    safetensors.numpy.save_file(arrays, folder / archive.ARRAYS)
    return folder


@pytest.mark.parametrize("number", [np.nan, np.inf, -np.inf])
def test_a_model_without_checksums_is_refused_for_numbers_that_are_not_finite(number):
    with pytest.raises(UserError, match=r"damaged.*NaN or infinite"):
        saved_model.load(old_model("stgcn", lambda array: np.where(array == array.max(), number, array)))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("family", ["stgcn", "auto"])
def test_damage_that_overflows_is_an_error_and_not_an_answer(family):
    pipeline = saved_model.load(old_model(family, lambda array: np.full_like(array, 3e38)))
    with pytest.raises(UserError, match=r"NaN or infinite.*damaged"):
        pipeline.predict_proba(Corpus(ids=["a"], texts=["owl heron"]))


@pytest.mark.parametrize("name", [".DS_Store", "Thumbs.db", "desktop.ini", "._parts.json"])
def test_a_file_managers_litter_does_not_stop_a_save(tmp_path, name):
    saved_model.save(RELATION, tmp_path / "model")
    (tmp_path / "model" / name).write_bytes(b"\0")
    saved_model.save(Relation(matrix=RELATION.matrix, targets=["a", "b"]), tmp_path / "model")
    assert saved_model.load(tmp_path).targets == ["a", "b"]


def test_an_interruption_between_the_two_renames_leaves_the_earlier_model(tmp_path, monkeypatch):
    saved_model.save(RELATION, tmp_path / "model")
    rename = Path.rename

    def interrupted(path, target):
        if path.name == "new":
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        saved_model.save(Relation(matrix=RELATION.matrix, targets=["a", "b"]), tmp_path / "model")
    assert saved_model.load(tmp_path).targets == RELATION.targets


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the process's memory maps")
@pytest.mark.parametrize(("platform", "mapped"), [("linux", True), ("win32", False)])
def test_on_windows_a_loaded_model_does_not_hold_its_file(tmp_path, monkeypatch, platform, mapped):
    saved_model.save(RELATION, tmp_path / "model")
    monkeypatch.setattr(archive, "sys", SimpleNamespace(platform=platform))
    loaded = saved_model.load(tmp_path)
    assert (str(tmp_path) in Path("/proc/self/maps").read_text()) == mapped
    assert loaded.matrix.toarray().tolist() == [[1, 0], [0, 1]]


def test_a_warm_cache_keeps_the_path_of_a_mounted_part(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("a 1 0\nb 0 1\nc 1 1\n")
    options = "model=stgcn", "graph=knn", "features@graph.vectors=vectors", f"graph.vectors.path={path}"
    cold, warm = (wiring.pipeline(settings_of(*options)).graph for _ in range(2))
    cache, documents = Cache(tmp_path / "cache"), documents_of(TEXTS)
    cache.fit(cold, TEXTS, lambda: cold.fit(documents, cache))
    cache.fit(warm, TEXTS, pytest.fail)
    assert warm.vectors.path == str(path)
    assert archive.fingerprint(warm) == archive.fingerprint(cold)


@pytest.mark.slow
def test_a_local_encoder_is_refitted_after_a_warm_cache(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    options = "model=fasttext", "features=encoder", f"features.name={tiny_encoder()}", "cache_dir=cache"
    for _ in range(2):
        evaluation = fitted(toy_corpus(60), *options, "trainer.max_epochs=1")
    assert evaluation.pipeline.features.name == tiny_encoder()
    evaluation.refit()
    assert evaluation.pipeline.predict_proba(toy_corpus(6)).shape == (6, 3)


def test_clearing_the_cache_spares_a_write_in_progress(tmp_path, monkeypatch):
    cache, write, left = Cache(tmp_path), archive.write, []

    def cleared_meanwhile(folder, value):
        left.extend(cache.clear())
        write(folder, value)

    fit_counting(cache, [], texts=["c d"])
    (tmp_path / f".partial-text-papers-{'0' * 32}-abandoned").mkdir()
    monkeypatch.setattr(archive, "write", cleared_meanwhile)
    assert fit_counting(cache, calls := []) == fit_counting(cache, calls)
    assert (len(calls), len(left), len(cache.entries())) == (1, 1, 1)


def test_what_a_job_has_read_outlives_the_cache(tmp_path):
    cache, part = Cache(tmp_path), PapersWords(min_count=1, drop_stop_words=False)
    fit_counting(cache, [])
    tokens = cache.fit(part, TEXTS, pytest.fail)
    assert cache.clear() == cache.entries() == []
    assert tokens.lists() == [["a", "b"], ["b", "c"]]
