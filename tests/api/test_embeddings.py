"""Hidden rows, from `Classifier.transform` and from `predict --embeddings`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
import torch

from lexigraph import Classifier
from toys import toy_corpus

CORPUS = toy_corpus(60)
NEW = pd.DataFrame({"id": ["a", "b", "c"], "text": ["plum mango", "plum mango", "owl"]})
EDGES = pd.DataFrame({"src": ["a"], "dst": ["r1"]})


@pytest.fixture(scope="module")
def classifier():
    table = {"id": CORPUS.ids, "text": CORPUS.texts, "label": CORPUS.labels}
    options = {"features": "tfidf", "model.hidden": 8, "trainer.max_epochs": 5, "trainer.accelerator": "cpu"}
    return Classifier("gat", options=options).fit(
        table, edges={"src": CORPUS.ids[3:], "dst": CORPUS.ids[:-3]}
    )


def test_they_are_what_the_last_layer_reads_and_links_change_them(classifier):
    hidden, pipeline = classifier.transform(NEW, edges=EDGES), classifier.pipeline_
    assert (hidden.shape, hidden.dtype) == ((3, 8), np.float32)
    logits = pipeline.learner.main.network.head(torch.from_numpy(hidden[:1])).detach()
    expected = classifier.predict_proba(NEW, edges=EDGES)[:1]
    # Calibration moves the top class, and leaves the odds between the others to the temperature.
    last, second = logits[0].argsort()[:2].tolist()
    odds = (logits[0, second] - logits[0, last]).item() / pipeline.confidence.calibration.temperature
    assert np.log(expected[0, second] / expected[0, last]) == pytest.approx(odds, abs=1e-4)
    assert not np.allclose(hidden[0], hidden[1])
    np.testing.assert_allclose(classifier.transform(["plum mango"]), hidden[1:2], atol=1e-6)
    assert classifier.transform([]).shape == (0, 8)


def test_the_command_writes_the_same(classifier, lexigraph):
    classifier.save("saved")
    NEW.to_csv("new.csv", index=False)
    EDGES.to_csv("links.csv", index=False)
    command = ["predict", "saved", "new.csv", "--edges", "links.csv", "--embeddings"]
    lexigraph(*command, "--output", "out.parquet")
    lexigraph(*command, "--output", "out.jsonl")
    lines = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    for rows in (lines, pyarrow.parquet.read_table("out.parquet").to_pylist()):
        assert list(rows[0]) == ["id", "predicted", "confidence", "embedding"]
        found = [row["embedding"] for row in rows]
        np.testing.assert_allclose(found, classifier.transform(NEW, edges=EDGES), atol=1e-6)
    for output in ([], ["--output", "out.csv"]):
        with pytest.raises(SystemExit, match=r"ends in \.parquet or \.jsonl"):
            lexigraph(*command, *output)


@pytest.mark.parametrize("model", ["tfidf_lr", "sgc", pytest.param("auto", marks=pytest.mark.slow)])
def test_a_model_without_hidden_rows_has_none_to_give(model, lexigraph):
    classifier = Classifier(model).fit(CORPUS.texts, CORPUS.labels)
    assert not hasattr(classifier, "transform")
    classifier.save("saved")
    NEW.to_csv("new.csv", index=False)
    with pytest.raises(SystemExit, match="no hidden rows"):
        lexigraph("predict", "saved", "new.csv", "--embeddings", "--output", "out.jsonl")
    assert not Path("out.jsonl").exists()
