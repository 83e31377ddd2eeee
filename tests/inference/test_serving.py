from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from mlflow.exceptions import MlflowException

from lexigraph import Classifier
from lexigraph.inference.serving import Served
from toys import toy_corpus


def test_a_request_without_rows_gets_an_answer_without_rows():
    served, rows = Served(), pd.DataFrame({"text": ["plum"]})
    served.load_context(
        SimpleNamespace(artifacts={"model": Path(__file__).parents[1] / "saved_models/v3/auto"})
    )
    one, none = served.predict(None, rows), served.predict(None, rows[:0])
    assert (none.shape, list(none)) == ((0, 2), list(one))


def test_the_served_model_and_the_classifier_give_the_same_table(tmp_path):
    corpus, texts = toy_corpus(), ["plum mango pear", "plum owl", ""]
    classifier = Classifier("tfidf_lr").fit(
        corpus.texts, [f"{name[:1] < 'g'} > {name}" for name in corpus.labels]
    )
    classifier.save(tmp_path)
    served, options = Served(), {"top": 2, "target_accuracy": 0.9, "explain": True}
    served.load_context(SimpleNamespace(artifacts={"model": tmp_path}))
    theirs, ours = (
        served.predict(None, pd.DataFrame({"text": texts}), options),
        classifier.answer(texts, **options),
    )
    assert theirs["status"].tolist() == ours["status"].tolist() == ["accepted", "ancestor", "unfamiliar"]
    assert theirs["predicted"].tolist() == ["True > fruit", "True", ""]
    assert [cell is None for cell in theirs["ancestor_confidence"]] == [True, False, True]
    assert list(theirs) == list(ours)
    assert theirs["words"][0] == ours["words"][0] != ""
    with pytest.raises(MlflowException, match="between 0 and 1") as refusal:
        served.predict(None, pd.DataFrame({"text": texts}), {"target_accuracy": 95})
    assert refusal.value.get_http_status_code() == 400
