"""Extra columns from a table to predictions."""

import json
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from composing import composed_once  # noqa: F401
from lexigraph import Classifier
from lexigraph.core.errors import UserError
from lexigraph.core.storage.archive import fingerprint
from lexigraph.corpus import Corpus
from lexigraph.datasets.table import Columns, corpus_from_frames
from running import json_of, rows_of, tracked_runs
from toys import FILLER, fitted, settings_of

TABLE = ["dataset=table", "dataset.path=products.csv"]
LINEAR = ["model=linear_svm", "features=columns"]
NEW = pd.DataFrame({"text": ["small"] * 3, "brand": ["ACME", "Bosch", None], "price": [5, 500.0, None]})


def products(rows=400):
    """The text says nothing. The brand tells half of the label, and the price the other half."""
    random = np.random.default_rng(0)
    tool, dear = random.integers(2, size=(2, rows))
    frame = pd.DataFrame({"text": [" ".join(random.choice(FILLER, 3)) for _ in range(rows)]})
    frame["brand"] = np.where(tool, "Bosch", "Acme")
    frame["price"] = [f"${price:,.2f}" for price in random.lognormal(np.where(dear, 6.2, 1.6), 0.5)]
    frame["label"] = np.char.add(np.where(dear, "dear ", "cheap "), np.where(tool, "tool", "pan"))
    frame["shelf"] = frame["label"].factorize()[0]
    frame.loc[rows - 40 :, ["label", "shelf"]] = None
    return frame


def classifier(extra_columns, model="linear_svm", **options):
    return Classifier(model, extra_columns=extra_columns, options={"features": "columns"} | options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"features@features.text": "ngrams", "inductive": True, "split.shares": [0.7, 0.1, 0.2]},
        {"features": "dense_columns", "features.dimensions": 8, "features.text.dimensions": 4},
    ],
)
def test_a_classifier_learns_from_them_and_is_saved(options):
    model = classifier(["brand", "price"], **options).fit(products())
    assert model.metrics_["val/accuracy"] > 0.9
    assert model.predict(NEW)[:2].tolist() == ["cheap pan", "dear tool"]
    model.save("saved")
    loaded = Classifier.load("saved")
    assert loaded.extra_columns == {"brand": "category", "price": "number"}
    assert_allclose(loaded.predict_proba(NEW[1:]), model.predict_proba(NEW)[1:], atol=1e-6)
    with pytest.raises(UserError, match=r"no column 'price'.* even if its cells are empty"):
        loaded.predict(NEW[["text", "brand"]])
    with pytest.raises(UserError, match="no column 'brand'"):
        loaded.pipeline_.predict_proba(Corpus(ids=["1"], texts=["small"]))


def test_columns_that_were_left_out_stay_out_of_a_refit_and_of_new_rows(caplog):
    frame = products().assign(цвет="red", notes="")
    kinds = {"brand": None, "price": None, "shelf": None, "цвет": "number", "notes": None}
    model = classifier(kinds, refit=True).fit(frame)
    assert model.pipeline_.extras.kinds == {"brand": "category", "price": "number"}
    assert model.predict(NEW)[:2].tolist() == ["cheap pan", "dear tool"]
    for note in "'shelf': it alone gives away the label", "'цвет': as a number", "'notes': it is empty":
        assert caplog.text.count(note) == 1


def test_a_leak_does_not_reach_the_score_unless_it_is_trusted():
    assert classifier(["shelf"]).fit(products()).metrics_["val/accuracy"] < 0.5
    trusting = classifier(["shelf"], **{"dataset.trusted_columns": ["shelf"]})
    assert trusting.fit(products()).metrics_["val/accuracy"] == 1


def test_typos_leave_them_alone():
    corpus = corpus_from_frames(products(), columns=Columns(extra_columns=["brand", "price"]))
    evaluation = fitted(
        corpus, *TABLE, *LINEAR, "dataset.extra_columns=[brand,price]", "noise=typos", "noise.rate=1"
    )
    assert evaluation.metrics["test/accuracy"] > 0.9


def test_only_a_corpus_that_has_them_has_a_new_fingerprint():
    corpus = Corpus(ids=["a"], texts=["pan"])
    assert "columns" not in corpus.stored_settings()
    assert fingerprint(corpus) != fingerprint(Corpus(ids=["a"], texts=["pan"], columns={"brand": ["Acme"]}))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"extra_columns": ["Label"]}, "'Label' is already the label column"),
        ({"extra_columns": ["split"]}, "already the split column"),
        ({"extra_columns": "text"}, "already a text column"),
        ({"extra_columns": ["brand", "BRAND"]}, "already an extra column"),
        ({"extra_columns": {"price": "float"}}, "Choose from number, category, code, text"),
        ({"extra_columns": ["colour"]}, "no column 'colour'.*dataset.extra_columns"),
        ({"trusted_columns": ["shelf"]}, "extra_columns does not"),
    ],
)
def test_columns_that_are_refused(settings, message):
    with pytest.raises(UserError, match=message):
        corpus_from_frames(products(), columns=Columns(**settings))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("model=linear_svm dataset.extra_columns=[brand]", "would not read .* Add features=columns,"),
        ("model=stgcn dataset.extra_columns={brand:code}", "Add features=dense_columns,"),
        ("model=bilstm dataset.extra_columns=brand", "Leave them out, or choose model=auto"),
        ("model=linear_svm features=columns", "none is named"),
    ],
)
def test_they_are_read_or_refused(options, message):
    with pytest.raises(UserError, match=message):
        settings_of(*TABLE, *options.split())


def test_text_features_of_the_wrong_form_are_refused():
    with pytest.raises(UserError, match="features=columns takes sparse text features"):
        classifier(["brand"], **{"features@features.text": "tokens"}).fit(products())


@pytest.mark.slow
def test_a_run_prints_them_and_its_model_predicts_explains_and_is_served(lexigraph, store, capsys):
    from mlflow.pyfunc.scoring_server import invocations

    products().rename(columns={"price": "items"}).to_csv("products.csv", index=False)
    for _ in "cold", "from the cache":
        lexigraph("run", *TABLE, *LINEAR, "dataset.extra_columns=[brand,items,shelf]", "hydra.run.dir=run")
        printed = capsys.readouterr().err
        assert "brand (category, in 100% of rows), items (number, in 100% of rows)" in printed
        assert "Left out the column 'shelf'" in printed
    assert json_of("run/run.json")["extra_columns"] == {"brand": "category", "items": "number"}

    Path("new.csv").write_text("text,Brand,items\nsmall,bosch,$480\nsmall,,4\n")
    lexigraph("predict", "run", "new.csv", "--explain", "--output", "out.csv")
    both, one = rows_of("out.csv")
    assert both["predicted"] == "dear tool"
    assert {cause.split()[0] for cause in both["columns"].split("; ")} == {"brand", "items"}
    assert one["columns"].startswith("items (+")
    assert "brand" not in one["columns"]
    Path("new.txt").write_text("small\n")
    with pytest.raises(SystemExit, match="also reads 'brand', 'items', and plain text has no columns"):
        lexigraph("predict", "run", "new.txt")

    client = mlflow.MlflowClient(f"sqlite:///{store}")
    logged = client.get_logged_model(tracked_runs()[0].outputs.model_outputs[0].model_id)
    served = mlflow.pyfunc.load_model(logged.artifact_location)

    def answers(*cells):
        rows = [{"text": "small", "brand": brand, "items": price} for brand, price in cells]
        request = json.dumps({"dataframe_records": rows})
        reply = invocations(request, "application/json", served, served.metadata.get_input_schema())
        return [row["predicted"] for row in json.loads(reply.response)["predictions"]]

    assert answers(("Acme", 5), ("Bosch", 480)) == ["cheap pan", "dear tool"]
    assert answers(("Acme", 480.5), ("Bosch", "$4"), (None, None))[:2] == ["dear pan", "cheap tool"]
    assert answers(("Bosch", None))[0].endswith("tool")
    with pytest.raises(mlflow.MlflowException, match=r"missing inputs \['items'"):
        served.predict(NEW[["text", "brand"]])
