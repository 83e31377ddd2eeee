import doctest
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import lexigraph.api.pyg
from lexigraph import to_pyg
from lexigraph.core.errors import UserError
from lexigraph.experiments.config import wiring
from toys import fitted, settings_of, toy_corpus

TABLE = ["dataset=table", "dataset.path=rows.csv", "dataset.edges=links.csv", "features=tfidf"]


def write(labels=None, **more):
    corpus = toy_corpus(60)
    labels = labels or ["", *corpus.labels[1:]]
    rows = pd.DataFrame({"id": corpus.ids, "text": corpus.texts, "label": labels, **more})
    rows.to_csv("rows.csv", index=False)
    Path("links.csv").write_text("src,dst,weight\nr0,r3,2\nr4,r1,0.5\n")
    return labels


def test_it_gives_a_runs_features_and_split_and_the_tables_links_and_labels():
    labels = write()
    data = to_pyg(*TABLE, "graph=links", "seed=3")
    assert sorted(path.name for path in Path().iterdir()) == ["links.csv", "rows.csv"]
    assert data.validate()
    assert data.edge_index.tolist() == [[0, 1, 3, 4], [3, 4, 0, 1]]
    assert data.edge_weight.tolist() == pytest.approx([2, 0.5, 2, 0.5])
    assert [data.classes[place] if place >= 0 else "" for place in data.y.tolist()] == labels
    options = [*TABLE, "model=tfidf_lr", "seed=3"]
    run = fitted(wiring.dataset(settings_of(*options)).read(), *options)
    np.testing.assert_array_equal(data.x, run.inputs.features.toarray())
    for name in ("train", "val", "test"):
        assert data[f"{name}_mask"].nonzero().flatten().tolist() == run.split.rows(name).tolist()


def test_several_labels_are_a_matrix_with_a_class_that_only_tests_have():
    write(["a|b", "b"] * 29 + ["a", "c"], split=["train"] * 58 + ["test"] * 2)
    data = to_pyg(*TABLE, "dataset.label_separator='|'", "graph=none")
    assert (data.classes, data.num_edges, data.y.dtype) == (["a", "b", "c"], 0, torch.float32)
    assert data.y[[0, 1, -1]].tolist() == [[1, 1, 0], [0, 1, 0], [0, 0, 1]]


def test_word_nodes_follow_the_rows_and_large_features_stay_sparse(monkeypatch):
    write()
    monkeypatch.setattr(lexigraph.api.pyg, "LARGEST_DENSE", 100)
    data = to_pyg(*TABLE, "graph=word_document")
    assert (data.x.layout, data.x.shape[0], data.num_nodes) == (torch.sparse_csr, 88, 60 + 28)
    assert data.x.to_dense().any(1).tolist() == [True] * 60 + [False] * 28
    assert data.y[60:].tolist() == [-1] * 28
    assert (data.train_mask | data.val_mask | data.test_mask).tolist() == [False] + [True] * 59 + [False] * 28


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("features=tokens", "no vector for a row"),
        ("graph=word_knn", "not one graph"),
        ("inductive=true", "Leave out inductive"),
        ("noise=edges", "noise.when=always"),
        (["graph=knn"], "a text of its own"),
    ],
)
def test_what_a_data_cannot_hold_is_refused(option, message):
    with pytest.raises(UserError, match=message):
        to_pyg(option)


def test_the_docstrings_example_runs():
    result = doctest.testmod(lexigraph.api.pyg)
    assert (result.failed, result.attempted) == (0, 4)
