import logging
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from lexigraph import Classifier
from lexigraph.experiments.config.compose import compose_settings, override
from toys import toy_corpus

CORPUS = toy_corpus()


def test_it_fits_a_frame_with_edges_and_leaves_no_trace():
    table = pd.DataFrame(
        {"sku": CORPUS.ids, "${title}": CORPUS.texts, "label": [None] * 6 + CORPUS.labels[6:]}
    )
    edges = pd.DataFrame({"src": CORPUS.ids[:-3], "dst": CORPUS.ids[3:]})
    before = list(logging.root.handlers), logging.root.level, Path.cwd()

    classifier = Classifier("stgcn", text_column="${title}", id_column="sku").fit(table, edges=edges)

    assert (list(logging.root.handlers), logging.root.level, Path.cwd()) == before
    assert list(Path.cwd().iterdir()) == []
    assert classifier.predictions_.query("split == 'unlabelled'").predicted.tolist() == CORPUS.labels[:6]
    new, link = (
        pd.DataFrame({"sku": ["n"], "${title}": ["small"]}),
        pd.DataFrame({"src": ["r7"], "dst": ["n"]}),
    )
    assert classifier.predict(new, edges=link).tolist() == ["tools"]
    classifier.save("model")
    loaded = Classifier.load("model")
    np.testing.assert_allclose(
        loaded.predict_proba(["owl", "plum"]), classifier.predict_proba(["owl", "plum"]), atol=1e-6
    )
    assert loaded.classes_[loaded.predict_proba(["owl heron"]).argmax()] == "birds"


@pytest.mark.slow
def test_fitting_leaves_the_programs_collector_alone():
    script = "import gc; from lexigraph import Classifier; gc.disable(); frozen = gc.get_freeze_count()\n"
    script += "Classifier('linear_svm').fit(['red', 'blue'] * 20, ['a', 'b'] * 20)\n"
    script += "print(gc.isenabled(), gc.get_freeze_count() - frozen)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "0"]


def test_it_works_with_scikit_learns_tools():
    classifier = clone(Classifier("tfidf_lr", options={"optimizer.c": 3}))
    assert cross_val_score(classifier, CORPUS.texts, CORPUS.labels, cv=2, error_score="raise").tolist() == [
        1,
        1,
    ]


def test_no_text_is_lost_from_a_prediction():
    classifier = Classifier("tfidf_lr").fit(CORPUS.texts, CORPUS.labels)
    assert len(classifier.predict(["owl", "", None, "plum"])) == 4
    assert classifier.predict_proba([]).shape == (0, 3)


@pytest.mark.parametrize("text", ["${oc.env:HOME}", "a,b", "é 'x' \"y\"", "\\${seed}\\", "007", "null"])
def test_an_options_text_stays_text(text):
    assert compose_settings([override("tracking.experiment", text)]).tracking.experiment == text


def test_numbers_come_back_as_numbers_and_missing_labels_are_not_scored():
    numbers = [{"fruit": 10, "tools": 2, "birds": 1}[label] for label in CORPUS.labels]
    numbers[:5] = [np.nan] * 5
    classifier = Classifier("tfidf_lr").fit(CORPUS.texts, numbers)
    assert classifier.classes_.tolist() == [1, 2, 10]
    assert classifier.predict(["plum mango"]).tolist() == [10]
    assert classifier.predict_proba(["plum mango"]).argmax() == 2
    assert classifier.score(CORPUS.texts, numbers) == 1


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="240 rows and 2 labels"):
        Classifier().fit(CORPUS.texts, ["a", "b"])
    with pytest.raises(ValueError, match="Give edges= as an argument"):
        Classifier(options={"dataset.edges": "links.csv"}).fit(CORPUS.texts, CORPUS.labels)
