"""What goes into the Python API comes back in kind, also through save and load."""

import enum
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_array, issparse
from sklearn.metrics import accuracy_score

from composing import composed_once  # noqa: F401
from lexigraph import Classifier
from lexigraph.core.errors import UserError
from lexigraph.datasets.given_labels import GivenLabels
from toys import toy_corpus

CORPUS = toy_corpus(60)
NEW = ["plum mango", "saw drill", "owl crow"]  # fruit, tools, birds: the order of the corpus's rows
SEVERAL = toy_corpus(120, multi_label=True)
TAGS = ["tools", "fruit", "never", "birds"]
TAGGED_TEXTS = SEVERAL.texts + ["plain nothing else"] * 20
TAGGED = np.array([[tag in cell for tag in TAGS] for cell in SEVERAL.labels + [""] * 20], int)
NEW_TAGGED = ["plum mango pear owl crow wren", "saw drill rasp", "plain nothing else"]
NEW_TAGS = [[0, 1, 0, 1], [1, 0, 0, 0], [0, 0, 0, 0]]


def fit(rows, y=None, **parameters):
    return Classifier("tfidf_lr", **parameters).fit(rows, y)


def reloaded(classifier):
    classifier.save("saved")
    return Classifier.load("saved")


@cache
def on_text():
    return fit(CORPUS.texts, CORPUS.labels)


def with_gaps(values, dtype):
    return pd.Series([None] * 3 + values * 19, dtype=dtype)


@pytest.mark.parametrize(
    ("y", "dtype"),
    [
        pytest.param([10, 2, -1] * 20, "int64", id="list"),
        pytest.param([None] * 3 + [2**60 + 1, 2, 1] * 19, "int64", id="list with gaps"),
        pytest.param(np.array([10, 2, 1] * 20, "uint8"), "uint8", id="uint8"),
        pytest.param(np.array([10, 0.1, 2] * 20, "float32"), "float32", id="float32"),
        pytest.param(with_gaps([10.0, 2.0, 1.0], float), "float64", id="floats with gaps"),
        pytest.param(np.array([True, False, True] * 20), "bool", id="bool"),
        pytest.param(with_gaps([True, False, True], "boolean"), "bool", id="nullable bool"),
        pytest.param(with_gaps([10, 2, 1], "Int16"), "int16", id="nullable int"),
        pytest.param(with_gaps([10, 2, 1], "int64[pyarrow]"), "int64", id="arrow int"),
        pytest.param(with_gaps([10, 2, 1], pd.CategoricalDtype([2, 10, 7, 1])), "int64", id="categorical"),
        pytest.param(with_gaps(["b", "c", "a"], "category"), "object", id="categorical text"),
        pytest.param(with_gaps(["10", "2", "007"], "string"), "object", id="digits as text"),
        pytest.param([" z", "b ", "a"] * 20, "object", id="padded text"),
    ],
)
@pytest.mark.slow
def test_labels_keep_their_type_and_probabilities_their_columns(y, dtype):
    expected = pd.Series(y, dtype=getattr(y, "dtype", object)).tolist()[-3:]
    classifier = fit(CORPUS.texts, y)
    for model in (classifier, reloaded(classifier)):
        assert (model.classes_.tolist(), model.classes_.dtype) == (sorted(set(expected)), dtype)
        assert (model.predict(NEW).tolist(), model.predict(NEW).dtype) == (expected, dtype)
        assert model.classes_[model.predict_proba(NEW).argmax(1)].tolist() == expected
        assert model.score(CORPUS.texts, y) == 1
    assert classifier.predictions_.predicted.tolist() == expected * 20
    assert classifier.predictions_.label.tolist()[-3:] == expected


def test_labels_of_other_types_are_text():
    fruit = enum.Enum("Kind", "fruit").fruit
    assert reloaded(fit(CORPUS.texts, [fruit, 2, "b"] * 20)).predict(NEW).tolist() == ["Kind.fruit", "2", "b"]


def test_a_label_column_keeps_its_type_however_it_is_found():
    table = pd.DataFrame({"text": CORPUS.texts, "Label ": [10, 2, 1] * 20})
    assert fit(table.set_index("Label ")).classes_.tolist() == [1, 2, 10]
    assert fit(table, [7, 8, 9] * 20).predict(NEW).tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    ("names", "values"),
    [
        (["-1", "10", "2"], [-1, 2, 10]),
        (["0.5", "10", "2"], [0.5, 2.0, 10.0]),
        (["1.0", "10.0", "2.0"], [1.0, 2.0, 10.0]),
        (["FALSE", "TRUE"], [False, True]),
        *[
            ([odd, "2"], None)
            for odd in ("007", "1.10", "1e3", "-0", "2.0", "+1", "nan", "1_0", "٣", "9" * 20, "x")
        ],
    ],
)
def test_a_files_labels_are_numbers_only_if_no_spelling_is_lost(names, values):
    given = GivenLabels.from_text(names)
    assert repr(given and given.classes.tolist()) == repr(values)


@pytest.mark.slow
def test_a_run_on_numbers_loads_as_numbers(lexigraph):
    table = pd.DataFrame({"text": [f"word{n} same" for n in range(12)] * 10, "label": [*range(12)] * 10})
    table.to_csv("numbers.csv")
    lexigraph("run", "model=tfidf_lr", "dataset=table", "dataset.path=numbers.csv", "hydra.run.dir=run")
    loaded = Classifier.load("run")
    assert loaded.classes_.tolist() == loaded.predict(table[:12]).tolist() == [*range(12)]
    assert loaded.score(table) == loaded.score(table, table.label.astype(float).astype(str)) == 1
    assert loaded.predict_proba(table[:12]).argmax(1).tolist() == [*range(12)]


def test_a_model_of_an_earlier_format_answers_in_text():
    loaded = Classifier.load(Path(__file__).parents[1] / "saved_models" / "v2" / "linear_svm")
    assert loaded.classes_.tolist() == ["birds", "fruit", "tools"]
    assert loaded.predict(NEW).tolist() == loaded.classes_[loaded.predict_proba(NEW).argmax(1)].tolist()


@pytest.mark.parametrize(
    "index", [range(60), [f"row {n}" for n in range(60)], [0, 1] * 30, [[*range(60)], ["a"] * 60]]
)
def test_predictions_keep_the_index_of_a_shuffled_frame(index):
    table = pd.DataFrame({"text": CORPUS.texts, "label": CORPUS.labels}, index).sample(frac=1, random_state=0)
    table.iloc[7, 0] = None
    for classifier in (fit(table), fit(table.text, table.label)):
        right = table.assign(predicted=classifier.predictions_.predicted).dropna()
        assert right.predicted.tolist() == right.label.tolist()


def test_a_series_of_labels_goes_by_position_unless_its_index_says_otherwise():
    texts, labels = pd.Series(CORPUS.texts), pd.Series(CORPUS.labels)
    assert on_text().score(texts, labels.set_axis(range(1, 61))) == 1
    for call in (fit, on_text().score):
        with pytest.raises(UserError, match=r"different orders. Give y.loc\[X.index\]"):
            call(texts[::-1], labels)


@pytest.mark.parametrize(
    "rows",
    [
        {"text": NEW, "other": [1, 2, 3]},
        [{"text": text} for text in NEW],
        np.array(NEW),
        np.array(NEW)[:, None],
        pd.Series(NEW, [5, 5, 1]),
        pa.table({"text": NEW}),
        iter(NEW),
    ],
    ids=lambda rows: type(rows).__name__,
)
def test_rows_come_in_any_usual_form(rows):
    assert on_text().predict(rows).tolist() == ["fruit", "tools", "birds"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"text": "owl"}, "is one value"),
        ({"text": NEW, "id": [1]}, "from 1 to 3 values"),
        (np.zeros((3, 4)), "has 4 values"),
        (csr_array(np.eye(3)), "not a csr_array"),
        (set(NEW), "not a set"),
        ("owl", "not one string"),
    ],
)
def test_other_rows_are_refused(rows, message):
    with pytest.raises(UserError, match=message):
        on_text().predict(rows)


def test_dicts_of_columns_are_tables_of_rows_and_of_edges():
    rows = {"id": CORPUS.ids, "text": CORPUS.texts, "label": CORPUS.labels}
    edges = {"src": CORPUS.ids[:-3], "dst": CORPUS.ids[3:]}
    classifier = Classifier("stgcn", options={"features": "tfidf", "fallback": "none"}).fit(rows, edges=edges)
    assert len(classifier.predictions_) == 60
    new, links = {"id": ["m", "n"], "text": ["", ""]}, {"src": ["r7", "r8"], "dst": ["m", "n"]}
    for model, given in [(classifier, links), (pickle.loads(pickle.dumps(classifier)), {"links": links})]:
        assert model.predict(new, edges=given).tolist() == ["tools", "birds"]


@pytest.mark.parametrize(
    ("y", "separator"),
    [
        pytest.param(TAGGED, None, id="array"),
        pytest.param(TAGGED.astype(bool), "|", id="bool array with a separator"),
        pytest.param(TAGGED.tolist(), "|", id="lists"),
        pytest.param(csr_array(TAGGED.astype("int8")), None, id="sparse"),
        pytest.param(pd.DataFrame(TAGGED, columns=["a|b", "N/A", "(none)", "?"]), None, id="frame"),
    ],
)
def test_a_matrix_of_labels_is_answered_in_kind(y, separator):
    classifier = fit(TAGGED_TEXTS, y, label_separator=separator)
    framed = isinstance(y, pd.DataFrame)
    for model in (classifier, reloaded(classifier)):
        answer = model.predict(pd.Series(NEW_TAGGED, [7, 5, 6]))
        assert (issparse(answer), isinstance(answer, pd.DataFrame)) == (issparse(y), framed)
        cells = answer.toarray() if issparse(y) else np.asarray(answer)
        assert (cells.tolist(), cells.dtype) == (NEW_TAGS, getattr(y, "dtype", int))
        assert model.classes_.tolist() == (list(y.columns) if framed else [0, 1, 2, 3])
        assert (model.predict_proba(NEW_TAGGED) > 0.5).tolist() == NEW_TAGS
        assert model.score(TAGGED_TEXTS, y) == accuracy_score(y, model.predict(TAGGED_TEXTS)) > 0.95
        assert model.score(NEW_TAGGED, [NEW_TAGS[0], [1, 1, 0, 0], [0, 0, 0, 0]]) == pytest.approx(2 / 3)
        assert model.predict([]).shape == (0, 4)
        if framed:
            assert (list(answer.columns), list(answer.index)) == (list(y.columns), [7, 5, 6])
            assert model.score(TAGGED_TEXTS, y.iloc[:, [1, 2, 3, 0]]) > 0.95


def test_a_wholly_missing_row_of_a_matrix_is_unlabelled():
    y = pd.DataFrame(TAGGED, columns=TAGS, dtype="Int64")
    y.iloc[:2] = pd.NA
    unlabelled = fit(TAGGED_TEXTS, y).predictions_.query("split == 'unlabelled'")
    assert unlabelled.predicted.tolist() == ["fruit", "tools"]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.array([[0, 1], [1, 2], [1, 0]]), "row 2: column 2 holds 2"),
        (np.array([[0, 1], [1, 0], [np.nan, 0]]), "row 3: column 1 holds nan"),
        (pd.DataFrame({"a": ["x", "y", "z"], "b": 1}), "other than numbers"),
        (pd.DataFrame(np.eye(3), columns=["a", "b", "a"]), "a name of its own"),
        (np.zeros((3, 2, 2)), "shape"),
        ("abc", "set label_column"),
        (None, "no column 'label'"),
    ],
)
def test_other_labels_are_refused(y, message):
    with pytest.raises(UserError, match=message):
        fit(NEW, y)


def test_lists_of_labels_are_answered_as_joined_text():
    y = [[{"birds": 0, "fruit": 1, "tools": 2}[tag] for tag in cell.split("|")] for cell in SEVERAL.labels]
    classifier = fit(SEVERAL.texts, y, label_separator="|")
    assert classifier.predict(NEW_TAGGED[:2]).tolist() == ["0|1", "2"]
    assert classifier.score(NEW_TAGGED[:2], [[1, 0], [0]]) == 0.5


def test_score_weighs_the_rows_that_have_a_label():
    table = {"text": [*NEW, "owl", "owl"], "label": ["fruit", "birds", "unseen", None, "N/A"]}
    assert on_text().score(table, sample_weight=[1, 2, 5, 100, 100]) == 1 / 8
