import csv
import shutil
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from running import json_of, rows_of, tracked_runs
from workbooks import cells_of, needs_libreoffice, rich_workbook, saved_by_libreoffice

EXAMPLE = Path(__file__).parents[2] / "examples" / "products.xlsx"
FLAGS = ["--text", "Product Name", "--label", "Category"]
QUICK = ["model=tfidf_lr", "cache_dir=null"]
PRODUCTS = [(name, label or "") for _, name, label in openpyxl.load_workbook(EXAMPLE).active.values][1:]


def write_csv(path, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def records(path, sheet, header_row=1):
    header, *rows = list(openpyxl.load_workbook(path)[sheet].values)[header_row - 1 :]
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture
def unlabelled(lexigraph):
    """A first round's output. It needs no model, and so no time."""
    write_csv("shop.csv", [("text", "label"), *((name, "") for name, _ in PRODUCTS[:40])])
    lexigraph("label", "shop.csv", "--next", 5)
    return rows_of("shop.labelled.csv")


def save(path, rows):
    write_csv(path, [rows[0], *(row.values() for row in rows)])


def test_the_example_comes_back_ready_to_review(lexigraph, store, capsys):
    shutil.copy(EXAMPLE, "products.xlsx")
    lexigraph("label", "products.xlsx", *FLAGS, "--run", "run", "--next", 7)
    assert Path("products.xlsx").read_bytes() == EXAMPLE.read_bytes()
    assert cells_of(EXAMPLE).items() <= cells_of("products.labelled.xlsx").items()
    rows = records("products.labelled.xlsx", "Products")
    given = [row for row in rows if row["Category"]]
    assert {(row["status"], row["predicted"] == row["Category"], row["label_next"]) for row in given} == {
        *(("given", True, None), ("suspect", True, None))
    }
    assert "Ceramic frying pan 28 cm" in [row["Product Name"] for row in given if row["status"] == "suspect"]
    assert sorted(row["label_next"] for row in rows if row["label_next"]) == [1, 2, 3, 4, 5, 6, 7]
    accepted = [row for row in rows if row["status"] == "accepted"]
    assert accepted
    assert all(row["predicted"] == row["suggestion"] != row["runner_up"] for row in accepted)
    assert all((row["nearest_text"], row["nearest_label"]) in PRODUCTS for row in accepted)
    assert all(row["words"].split(", ")[0] in row["Product Name"].lower() for row in accepted)
    assert not [row for row in accepted if "yoga" in row["Product Name"].lower()]

    line = f"Accepted {len(accepted)} of {len(rows) - len(given)} unlabelled rows, at an expected accuracy of"
    assert line in capsys.readouterr().err
    assert openpyxl.load_workbook("products.labelled.xlsx")["lexigraph summary"]["A2"].value.startswith(line)
    record = json_of("run/run.json")
    assert record["data"]["train"] + record["data"]["val"] == len(given)
    assert [run.info.run_id for run in tracked_runs()] == [record["mlflow_run"]]


@pytest.mark.slow
def test_a_second_round_learns_the_typed_labels_and_no_guess(lexigraph, store):
    own = [
        (1, name, label, "review", 0.5, "test") for name, label in [*PRODUCTS, ("", ""), ("=A1 pan", "N/A")]
    ]
    write_csv("shop.csv", [("id", "Product Name", "Category", "status", "confidence", "split"), *own])
    lexigraph("label", "shop.csv", *FLAGS, *QUICK, "--run", "first")
    first = rows_of("shop.labelled.csv")
    typed = next(row for row in first if row["label_next"] == "1")
    typed["Category"] = "garden"
    save("shop.labelled.csv", first)
    lexigraph("label", "shop.labelled.csv", *FLAGS, *QUICK, "--run", "second")

    second = rows_of("shop.labelled-2.csv")
    assert list(second[0]) == list(first[0])
    assert [list(row.values())[:6] for row in second] == [list(row.values())[:6] for row in first]
    assert {(row["status"], row["confidence"]) for row in second} == {("review", "0.5")}
    now = second[first.index(typed)]
    assert (now["lexigraph_status"] in ("given", "suspect"), now["predicted"], now["label_next"]) == (
        True,
        "Garden",
        "",
    )
    assert (second[-2]["lexigraph_status"], second[-2]["label_next"]) == ("unfamiliar", "")
    before, after = (json_of(f"{name}/run.json") for name in ("first", "second"))
    assert (after["data"]["unlabelled"], after["data"]["classes"]) == (before["data"]["unlabelled"] - 1, 8)
    assert after["config"]["refit"]


@pytest.mark.slow
def test_paths_links_and_extra_columns_in_parquet(lexigraph, store):
    rooms = {"Cookware": "Kitchen", "Coffee & Tea": "Kitchen", "Bedding": "Room", "Lighting": "Room"}
    labels = [label and f"{rooms.get(label, 'Other')} > {label}" for _, label in PRODUCTS]
    columns = {
        "sku": range(300),
        "näme": [name for name, _ in PRODUCTS],
        "label": labels,
        "a=b": [1.5, 2] * 150,
    }
    pq.write_table(pa.table(columns), "shop.parquet")
    write_csv("links.csv", [("src", "dst"), *((row, row + 1) for row in range(0, 200, 2))])
    flags = "--id", "sku", "--edges", "viewed=links.csv", "--extra", "a=b", "--text", "näme"
    lexigraph("label", "shop.parquet", *flags, "seed=1", "--target-accuracy", 0.9, "--run", "run")
    table = pq.read_table("shop.labelled.parquet")
    assert table.select(range(4)).equals(pa.table(columns))
    for row in table.to_pylist():
        assert (row["ancestor_confidence"] is not None) == (row["status"] == "ancestor")
        assert row["status"] != "ancestor" or row["predicted"] in ("Kitchen", "Room", "Other")
    record = json_of("run/run.json")
    assert (record["config"]["seed"], record["data"]["edges"], list(record["extra_columns"])) == (
        1,
        100,
        ["a=b"],
    )


@pytest.mark.slow
@needs_libreoffice
def test_a_round_trip_through_libreoffice_loses_no_cell(lexigraph, store):
    source = rich_workbook("shop.xlsx", [*PRODUCTS, ("=1+1 <frying> pan", "")])
    lexigraph("label", source, *FLAGS, *QUICK)
    saved = saved_by_libreoffice(output := Path("shop.labelled.xlsx"))
    assert cells_of(saved) == cells_of(output)
    lexigraph("label", saved, *FLAGS, *QUICK)
    again = saved.with_stem("shop.labelled-2")
    assert cells_of(again) == cells_of(output)
    assert cells_of(again, data_only=True)["Bob's list", "F4"] == 2
    assert len(openpyxl.load_workbook(again)["Notes"]._charts) == 1


@pytest.mark.parametrize("labels", [[], ["a"] * 20, ["a", "b", "a"]])
def test_too_few_labels_give_a_first_batch_without_a_run(lexigraph, labels):
    names = [name for name, _ in PRODUCTS[:40]]
    write_csv("shop.csv", [("text", "label"), *zip(names, labels + [""] * 40, strict=False)])
    lexigraph("label", "shop.csv", "--next", 3, "--output", "out.xlsx")
    rows = records("out.xlsx", "Sheet1")
    assert sorted(row["label_next"] for row in rows[len(labels) :] if row["label_next"]) == [1, 2, 3]
    assert [row["status"] for row in rows] == ["given"] * len(labels) + ["review"] * (40 - len(labels))
    assert {path.name for path in Path().iterdir()} == {"shop.csv", "out.xlsx"}


def test_a_label_column_is_added_unless_its_name_may_be_a_slip(lexigraph):
    write_csv("names.csv", [["text"], ["pan"]])
    lexigraph("label", "names.csv", "--label", "Kind")
    assert list(rows_of("names.labelled.csv")[0])[:3] == ["text", "Kind", "suggestion"]
    with pytest.raises(SystemExit, match=r"no column 'Knid'.*'Kind'.*--label"):
        lexigraph("label", "names.labelled.csv", "--label", "Knid")


def test_typed_labels_are_never_overwritten(lexigraph, unlabelled):
    lexigraph("label", "shop.csv", "--output", "shop.labelled.csv")  # nothing is typed yet
    unlabelled[0]["label"] = "Garden"
    save("shop.labelled.csv", unlabelled)
    with pytest.raises(SystemExit, match=r"has 1 label that shop\.csv lacks"):
        lexigraph("label", "shop.csv", "--output", "shop.labelled.csv")
    lexigraph("label", "shop.csv")
    lexigraph("label", "shop.labelled.csv")
    assert rows_of("shop.labelled.csv") == unlabelled
    assert [rows_of(f"shop.labelled-{number}.csv")[0]["status"] for number in (2, 3)] == ["review", "given"]


def test_labels_of_an_earlier_round_are_never_overwritten(lexigraph, unlabelled):
    unlabelled[0]["label"] = "Garden"
    save("shop.labelled.csv", unlabelled)
    lexigraph("label", "shop.labelled.csv", "--output", "kept.csv")
    with pytest.raises(SystemExit, match=r"has 1 label that shop\.csv lacks"):
        lexigraph("label", "shop.csv", "--output", "kept.csv")
    write_csv("other.csv", [("text", "label"), ("hoe", "")])
    with pytest.raises(SystemExit, match="not this table's output"):
        lexigraph("label", "other.csv", "--output", "kept.csv")
    save("fewer.csv", unlabelled[1:])  # the user has deleted that row
    lexigraph("label", "fewer.csv", "--output", "kept.csv")
    assert len(rows_of("kept.csv")) == 39


def test_typed_labels_are_sought_in_the_sheet_in_use(lexigraph):
    book = openpyxl.Workbook()
    for sheet in book.active, book.create_sheet("Stock"):
        for row in ("text", "label"), ("hoe",), ("rake",):
            sheet.append(row)
    book.save("shop.xlsx")
    lexigraph("label", "shop.xlsx")
    command = "label", "shop.labelled.xlsx", "dataset.sheet=Stock", "--output", "out.xlsx"
    lexigraph(*command)
    book = openpyxl.load_workbook("out.xlsx")
    book["Stock"]["B2"] = "Garden"
    book.save("out.xlsx")
    with pytest.raises(SystemExit, match="has 1 label that"):
        lexigraph(*command)


def test_with_several_labels_a_sure_pair_is_no_close_call(lexigraph, store):
    kinds = {"red pan": "pan|red", "blue pan": "pan", "red mug": "mug|red", "blue mug": "mug"}
    rows = [(f"{text} {size}", label) for text, label in kinds.items() for size in range(30)]
    rows += [(f"{text} {size}", "") for text in ("red pan", "pan") for size in range(30, 40)]
    write_csv("shop.csv", [("text", "label"), *rows])
    lexigraph("label", "shop.csv", "dataset.label_separator='|'", "--next", 1)
    rows = rows_of("shop.labelled.csv")
    assert {(row["suggestion"], row["runner_up"]) for row in rows[120:130]} == {("pan|red", "mug")}
    assert [row["text"].split()[0] for row in rows if row["label_next"]] == ["pan"]


def test_the_answers_of_predict_are_not_taken_for_labels_in_silence(lexigraph, capsys):
    write_csv("answers.csv", [("text", "predicted", "confidence"), ("hoe", "Garden", 0.6)])
    lexigraph("label", "answers.csv", "--label", "predicted")
    assert "'predicted' looks like a model's own guesses" in capsys.readouterr().err


def test_what_is_typed_in_our_columns_is_kept_or_reported(lexigraph, unlabelled, capsys):
    unlabelled[2]["predicted"] = "Garden"
    save("edited.csv", unlabelled)
    lexigraph("label", "edited.csv")
    assert "edited in 1 row, first row 4" in capsys.readouterr().err
    unlabelled[0]["status"] = "ask Bob"
    save("noted.csv", unlabelled)
    lexigraph("label", "noted.csv")
    lexigraph("label", "noted.labelled.csv")
    row = rows_of("noted.labelled-2.csv")[0]
    assert (list(row), row["status"]) == ([*unlabelled[0], "lexigraph_status"], "ask Bob")


def test_a_new_class_is_named_since_it_may_be_a_slip(lexigraph, capsys):
    write_csv("shop.csv", [("text", "label"), ("hoe", "Garden"), ("rake", ""), ("spade", "")])
    lexigraph("label", "shop.csv")
    rows = rows_of("shop.labelled.csv")
    rows[1]["label"], rows[2]["label"] = "garden", "Gardn"
    save("shop.labelled.csv", rows)
    lexigraph("label", "shop.labelled.csv")
    assert "new classes since the last round: 'Gardn'." in capsys.readouterr().err


def test_a_users_columns_with_our_names_are_theirs(lexigraph):
    own = {
        "text": "pan",
        "label": "",
        "Words": "w",
        "suggestion": "s",
        "confidence": "1",
        "status": "accepted",
    }
    save("shop.csv", [own])
    lexigraph("label", "shop.csv")
    lexigraph("label", "shop.labelled.csv")
    [first], [second] = rows_of("shop.labelled.csv"), rows_of("shop.labelled-2.csv")
    assert own.items() <= first.items()
    assert (second, first["lexigraph_status"], first["lexigraph_words"]) == (first, "review", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shop.csv", "--output", "./shop.csv"], "is an input file"),
        (["shop.csv", "--output", "notes.csv"], "exists, and is not this table's output"),
        (["shop.csv", "--output", "notes.csv/out.csv"], "notes.csv is a file"),
        (["shop.csv", "--output", "out.xls"], "end its name with"),
        (["shop.csv", "--text", "title"], "no column 'title'.*--text"),
        (["shop.csv", "--text", "text", "label"], "both the label and a text"),
        (["shop.csv", "--label", "label", "dataset.label_column=x"], "set dataset.label_column already"),
        (["shop.csv", "experiment=stgcn_table"], "makes one run"),
        (["shop.labelled.csv", "--label", "Suggestion"], "own guesses"),
        (["shop.labelled.csv", "--extra", "nearest_label"], "own guesses"),
        (["shop.json"], "cannot be written again in its own format"),
    ],
)
@pytest.mark.slow
def test_refusals(lexigraph, unlabelled, arguments, message):
    Path("notes.csv").write_text("mine")
    Path("shop.json").write_text('[{"text": "pan"}]')
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(SystemExit, match=message):
        lexigraph("label", *arguments)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.slow
def test_labels_that_are_formulas(lexigraph, unlabelled, capsys):
    lexigraph("label", "shop.csv", "--output", "shop.xlsx")
    book = openpyxl.load_workbook("shop.xlsx")
    book.active["B3"] = '=VLOOKUP("C4",Other!$A$1:$C$3,3)'
    book.save("shop.xlsx")
    lexigraph("label", "shop.xlsx")
    assert "row 3: the formula in 'label' has no stored value" in capsys.readouterr().err
    for formula in "=OtherSheet1!C4", "=LOG10(A4)&Z4", "=VLOOKUP(A4,$Y:$Z,2)":
        book.active["B4"] = formula
        book.save("shop.xlsx")
        lexigraph("label", "shop.xlsx")
    for formula in '=IF(A4="","",$C4)', "=Sheet1!C4", "='Sheet1'!$C$4", "=VLOOKUP(A4,$A:$Z,3)":
        book.active["B4"] = formula
        book.save("shop.xlsx")
        with pytest.raises(SystemExit, match="row 4: 'label' is a formula on lexigraph's guesses"):
            lexigraph("label", "shop.xlsx")
