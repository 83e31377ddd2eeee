import json

import numpy as np
import pytest
from scipy.sparse import csr_array

from lexigraph.corpus import Relation
from lexigraph.errors import UserError
from lexigraph.storage import archive, saved_model
from lexigraph.storage.cache import Cache
from lexigraph.text.papers import PapersWords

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
        ("parts.json", "{", "damaged"),
        ("arrays.safetensors", "cut", "damaged"),
    ],
)
def test_a_model_that_cannot_be_opened_is_refused(tmp_path, name, content, message):
    saved_model.save(RELATION, tmp_path / "model")
    (tmp_path / "model" / name).write_text(content)
    with pytest.raises(UserError, match=message):
        saved_model.load(tmp_path)
