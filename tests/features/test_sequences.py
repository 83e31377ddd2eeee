import logging

import numpy as np
import pytest

from lexigraph.core.errors import UserError
from lexigraph.core.storage.cache import Cache
from lexigraph.experiments.config import wiring
from lexigraph.features.sequences import Characters, Words
from toys import documents_of, settings_of

UNBOUNDED = {"min_count": 1, "max_symbols": 100, "max_length": 100}


def test_words_are_numbered_commonest_first_cut_and_padded(caplog):
    caplog.set_level(logging.INFO, "lexigraph")
    stage = Words(**UNBOUNDED | {"max_symbols": 2, "max_length": 3})
    sequences = stage.fit(documents_of(["b rare a", "", "a a b a a"]), Cache())
    assert sequences.shape == (3, 3)
    assert sequences.lengths.tolist() == [2, 0, 3]
    assert sequences.take(np.array([2, 1, 0]), 4).tolist() == [[1, 1, 2, 0], [0, 0, 0, 0], [2, 1, 0, 0]]
    assert "Cap: the 2 commonest symbols" in caplog.text
    assert "Cap: 1 texts are cut to 3" in caplog.text


def test_new_texts_without_one_known_word_are_all_padding():
    stage = Words(**UNBOUNDED)
    stage.fit(documents_of(["a b"]), Cache())
    assert stage.transform(documents_of(["c", ""])).take(np.arange(2), 2).tolist() == [[0, 0], [0, 0]]


def test_characters_are_raw_and_in_lower_case():
    stage = Characters(**UNBOUNDED)
    sequences = stage.fit(documents_of(["Aa-", "a É"]), Cache())
    assert stage.vocabulary.words == ["a", "-", " ", "é"]
    assert sequences.length == 3
    assert sequences.take(np.arange(2), 3).tolist() == [[1, 1, 2], [1, 3, 4]]


@pytest.mark.parametrize(
    "options",
    [
        "model=bilstm features@features.vectors=tfidf",
        "model=graph_cnn features@graph.vectors=none",
        "model=stgcn graph=knn features@graph.vectors=tokens",
    ],
)
def test_a_mounted_stage_that_cannot_work_is_refused(options):
    with pytest.raises(UserError, match=r"Choose features@\w+\.vectors=fasttext"):
        wiring.pipeline(settings_of(*options.split()))
