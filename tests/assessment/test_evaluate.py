import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from lexigraph.datasets.table_columns import Columns
from lexigraph.experiments import evaluation
from lexigraph.experiments.config import wiring
from running import files_under, json_of, rows_of
from toys import fitted, settings_of, toy_corpus

SAVED = Path(__file__).parents[1] / "saved_models"
PATHS = {"fruit": "Alive > Fruit", "birds": "Alive > Birds", "tools": "Made > Tools"}
OUT = Path("out")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    corpus = toy_corpus()
    corpus.labels, corpus.splits = [PATHS[label] for label in corpus.labels], ["train", "val"] * 120
    pipeline = fitted(corpus, "model=tfidf_lr").pipeline
    pipeline.columns = Columns(text_column="title", label_column="kind", ignore_label_case=True)
    pipeline.save(folder := tmp_path_factory.mktemp("run") / "model")
    return folder.parent


@pytest.fixture
def evaluate(lexigraph, capsys):
    """The metrics without their prefix, and what was printed, on one line."""

    def run(model, table, *options):
        lexigraph("evaluate", model, table, "--output", OUT, *options)
        metrics, said = json_of(OUT / "metrics.json"), capsys.readouterr()
        assert all(key.startswith("test/") for key in metrics)
        return {key[5:]: value for key, value in metrics.items()}, " ".join((said.err + said.out).split())

    return run


def new_table(rows=30):
    corpus = toy_corpus(rows, seed=1)
    return pd.DataFrame({"title": corpus.texts, "kind": [PATHS[label] for label in corpus.labels]})


def test_a_table_worked_by_hand(model, evaluate, lexigraph, monkeypatch):
    """Of 60 labelled rows, 6 are copies, 3 have a wrong leaf, and 9 an unknown class."""
    for name in "SCORES_PER_BLOCK", "FEWEST_PER_BLOCK":
        monkeypatch.setattr(f"lexigraph.assessment.assessment.{name}", 7)
    table = new_table(72)
    table.loc[:5, "title"] = [toy_corpus().texts[row].upper() for row in (0, 4, 2, 6, 10, 8)]
    table.loc[[6, 9, 12], "kind"] = "Alive > Birds"
    table.loc[14:23, "kind"] = ["", "N/A"] * 5
    table.loc[[40, 71], "kind"] = ""
    table.loc[50:58, "kind"] = "Dead > Stones"
    table.loc[60:62, "kind"] = table.loc[60:62, "kind"].str.lower()
    table.to_csv("new.csv", index=False)
    metrics, said = evaluate(model, "new.csv", "--target-accuracy", "0.85")

    expected = {"rows": 60, "unlabelled_rows": 12, "accuracy": 48 / 60, "accuracy_level_1": 51 / 60}
    expected |= {"twins": 6, "accuracy_without_twins": 42 / 54, "accuracy_of_known_classes": 48 / 51}
    expected |= {
        "unknown_classes": 1,
        "unknown_class_rows": 9,
        "accuracy_of_known_classes_without_twins": 42 / 45,
    }
    assert {key: metrics[key] for key in expected} == pytest.approx(expected)
    ends = binomtest(48, 60).proportion_ci(method="wilson")
    assert (metrics["accuracy_low"], metrics["accuracy_high"]) == pytest.approx(ends, abs=1e-4)
    assert "Its confidence is too high" in said
    assert "9 rows of classes that the model does not know ('Dead > Stones')" in said
    assert len(rows_of(OUT / "tables/worst-classes-new-csv.csv")) == 3
    assert [row["Rows"] for row in rows_of(OUT / "tables/unknown-classes.csv")] == ["9"]
    classes = {row["label"]: row for row in rows_of(OUT / "classes.csv")}
    assert [classes["Dead > Stones"][name] for name in ("rows", "recall", "known")] == ["9", "0", "False"]

    lexigraph("predict", model, "new.csv", "--target-accuracy", "0.85", "--output", "predicted.csv")
    predicted, rows = {row["id"]: row for row in rows_of("predicted.csv")}, rows_of(OUT / "predictions.csv")
    assert [(row["predicted"], row["status"]) for row in rows] == [
        (predicted[row["id"]]["suggestion"], predicted[row["id"]]["status"]) for row in rows
    ]
    accepted = [row for row in rows if row["status"] == "accepted"]
    assert metrics["target/0.85/coverage"] == len(accepted) / 60
    assert metrics["target/0.85/unknown_class_rows"] == sum("Stones" in row["label"] for row in accepted) > 0


def test_drift_copies_alone_and_no_texts(model, evaluate):
    table = new_table(60)
    table.to_csv("new.tsv", sep="\t", index=False)
    metrics, said = evaluate(model, "new.tsv")
    assert (metrics["drift"], "Its confidence holds" in said, "Train again" in said) == (0, True, False)
    table.assign(title=table["title"] + " von einem anderen Laden").to_json("new.json", orient="records")
    metrics, said = evaluate(model, "new.json")
    assert metrics["drift"] > 0.9
    assert "The texts have drifted" in said

    text = toy_corpus().texts[0]
    Path("one.csv").write_text(f"text,label\n{text},Made > Tools\n")
    assert "says nothing about new texts" in evaluate(model, "one.csv")[1]
    assert any(text.encode() in content for content in files_under(OUT).values())
    evaluate(model, "one.csv", "--no-texts")
    assert not any(text.encode() in content for content in files_under(OUT).values())


@pytest.mark.parametrize("name", ["v1/auto", "v2/auto_links", "v3/stgcn", "v1/multi_label", "v3/multi_label"])
@pytest.mark.slow
def test_models_of_earlier_formats(name, evaluate):
    corpus = toy_corpus(40, multi_label=True, seed=2)
    labels = [label.replace("birds|fruit", "fruit | birds|stones") for label in corpus.labels[:4]]
    labels += corpus.labels[4:]
    pd.DataFrame({"text": corpus.texts, "label": labels}).to_csv("new.csv", index=False)
    metrics, said = evaluate(SAVED / name, "new.csv")
    assert "cannot tell copies" in said
    assert not {"twins", "drift"} & metrics.keys()
    sides = labels, [row["predicted"] for row in rows_of(OUT / "predictions.csv")]
    if "multi_label" in name:
        sets = [cell.replace(" ", "").split("|") for side in sides for cell in side]
        sides = MultiLabelBinarizer().fit_transform(sets).reshape(2, 40, -1)
        assert (metrics["unknown_class_rows"], metrics["precision_at_1"] > 0.5) == (1, True)
    assert metrics["accuracy"] == pytest.approx(accuracy_score(*sides))
    for average in "micro", "macro":
        assert metrics[f"{average}_f1"] == pytest.approx(f1_score(*sides, average=average))


def test_links_reach_their_own_rows(evaluate):
    rows = "".join(f"n{row},small,{label}\n" for row, label in enumerate(["", "fruit", "tools", "birds"]))
    Path("new.csv").write_text(f"id,text,label\n{rows}")
    links = "".join(f"n{row + 1},r{row + step}\n" for row in range(3) for step in (3, 6, 12, 15))
    Path("links.csv").write_text(f"src,dst\n{links}")
    fitted(toy_corpus(), "model=stgcn", "features=tfidf").pipeline.save(Path("model"))
    assert evaluate("model", "new.csv", "--edges", "links.csv")[0]["accuracy"] == 1
    metrics, said = evaluate("model", "new.csv")
    assert metrics["accuracy"] <= 1 / 3
    assert "3 rows had no link" in said


def test_extra_columns_and_numbers_as_labels(evaluate):
    corpus = toy_corpus()
    corpus.labels, corpus.columns = ["1", "2"] * 120, {"brand": ["Acme", "Zenith"] * 120}
    settings = settings_of(
        "model=linear_svm",
        "features=columns",
        "dataset=table",
        "dataset.path=unread.csv",
        "dataset.extra_columns=[brand]",
    )
    pipeline = wiring.pipeline(settings)
    pipeline.columns = Columns(extra_columns=["brand"], trusted_columns=["brand"])
    evaluation.evaluate(settings, corpus, pipeline).pipeline.save(Path("model"))
    Path("new.csv").write_text("text,brand,true\nsmall,Acme,1.0\nsmall,Zenith,2.0\nsmall,Zenith,\n")
    metrics, _ = evaluate("model", "new.csv", "--label", "true")
    assert (metrics["rows"], metrics["accuracy"]) == (2, 1)
    with pytest.raises(SystemExit, match="The model reads 'brand'"):
        evaluate("model", "new.csv", "--label", "brand")


def test_fasttext_files_and_encodings(evaluate):
    Path("new.txt").write_text("__label__Я plum mango\n__label__tools saw drill\n", "mac_cyrillic")
    evaluate(SAVED / "v3/linear_svm", "new.txt", "--encoding", "mac_cyrillic")
    rows = rows_of(OUT / "predictions.csv")
    assert [(row["text"], row["label"]) for row in rows] == [("plum mango", "Я"), ("saw drill", "tools")]


def test_only_what_a_reviewer_typed_is_a_label(model, evaluate):
    table = new_table(6)
    table = table.assign(suggestion=table["kind"], status="accepted", label_next=[1, *[None] * 5])
    table.loc[2:, "kind"] = ""
    table.assign(predicted=table["suggestion"]).to_excel("new.xlsx", index=False)
    metrics, said = evaluate(model, "new.xlsx")
    assert metrics["rows"] == 2
    assert "label_next picked 1 of" in said
    with pytest.raises(SystemExit, match="lexigraph's own guesses"):
        evaluate(model, "new.xlsx", "--label", "Predicted")
    book = openpyxl.load_workbook("new.xlsx")
    book.active["B5"] = "=C5"
    book.save("new.xlsx")
    with pytest.raises(SystemExit, match="row 5: 'kind' is a formula on lexigraph's guesses"):
        evaluate(model, "new.xlsx")


def test_its_own_answers_as_labels_are_pointed_out(model, evaluate, lexigraph):
    new_table().to_csv("new.csv", index=False)
    lexigraph("predict", model, "new.csv", "--keep-columns", "--output", "answers.csv")
    assert "own guesses" not in evaluate(model, "answers.csv")[1]
    assert "looks like a model's own guesses" in evaluate(model, "answers.csv", "--label", "predicted")[1]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("title,class\nplum,fruit\n", "no column 'kind'.*--label"),
        ("title,kind\nplum,\npear,N/A\n", "no label in the column 'kind'"),
        ("name,kind\nplum,fruit\n", "no column 'title'"),
    ],
)
def test_a_table_that_cannot_be_scored(model, evaluate, table, message):
    Path("new.csv").write_text(table)
    with pytest.raises(SystemExit, match=message):
        evaluate(model, "new.csv")
    assert not OUT.exists()


def test_nothing_but_an_earlier_evaluation_is_overwritten(model, lexigraph):
    run = shutil.copytree(model, Path("run"))
    new_table(6).to_csv("new.csv", index=False)
    Path("evaluations/new").mkdir(parents=True)
    Path("evaluations/new/metrics.json").write_text("mine")
    before = files_under(".")
    lexigraph("evaluate", run, "new.csv")
    ours = "evaluations/new-2"
    after = files_under(".")
    assert {name: content for name, content in after.items() if not name.startswith(ours)} == before
    for table, output, message in (
        ("new.csv", "run", "holds a run"),
        ("new.csv", "run/model/scores", "a saved model's folder"),
        ("new.csv", "new.csv", "is a file"),
        ("new.csv", "evaluations/new", "no evaluation wrote it"),
        (f"{ours}/predictions.csv", ours, "would overwrite its input"),
    ):
        with pytest.raises(SystemExit, match=message):
            lexigraph("evaluate", run, table, "--output", output)
    assert files_under(".") == after
