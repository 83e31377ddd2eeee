import csv
import gzip
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from lexigraph.core.errors import UserError
from lexigraph.tables.reading import open_table

SHARED = Path(__file__).parents[3] / "shared" / "data"
NAMES = ["id", "text", "label"]
CLEAN = 'id,text,label\n007,"Café set, 5"" cups",NA\nb,Garden hose,null\nc,Steel pan,\n'
CELLS = {
    "id": ["007", "b", "c"],
    "text": ['Café set, 5" cups', "Garden hose", "Steel pan"],
    "label": ["NA", "null", ""],
}


def read(source, names=NAMES, sheet=None, **options):
    blocks = list(open_table(source, names, sheet=sheet).blocks(names, size=2, **options))
    return {name: [cell for block in blocks for cell in block.cells[name]] for name in names}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="in.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


FORMS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "header case": CLEAN.replace("id,text,label", " ID , Text,LABEL"),
    "title": "My export\n" + CLEAN,
    "padded title": "My export,,\n,,\n" + CLEAN,
    "title that is a column name": "Text\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\nb", "\n\n,,\n , ,\nb") + ",,\n\n",
    "empty column": CLEAN.replace("\n", ",\n"),
    "header again": CLEAN.replace("\nb", "\nid,text,label\nb"),
    "spaces": CLEAN.replace('007,"', '007, "').replace("b,Garden hose,", "b , Garden hose , "),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace("set;", "set,"),
    "tabs": CLEAN.replace(",", "\t").replace("set\t", "set,"),
    "pipes": CLEAN.replace(",", "|").replace("set|", "set,"),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_read_as_the_clean_file(saved, form):
    assert read(saved(FORMS[form])) == CELLS


@pytest.mark.parametrize(
    "texts",
    [
        ['"Quoted" title', "plain"],
        ['"opens a quote', "plain", 'closes it at 27"'],
        ['"Wholly quoted"', "plain"],
        ['"Wholly, quoted"', '5" nail'],
        ['"', "plain"],
    ],
)
def test_quotes_are_text_in_a_tsv_without_quoting(saved, texts):
    path = saved("id\ttext\n" + "".join(f"{row}\t{text}\n" for row, text in enumerate(texts)), "in.tsv")
    assert read(path, ["id", "text"])["text"] == texts


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("text", ['5" nail', '"Quoted"', "two\nlines", "a\ttab", "plain"])
def test_a_tsv_quoted_by_pandas(tmp_path, text, quoting):
    cells = {"id": ["1", "2"], "text": [text, "other"], "label": ["a", "b"]}
    pd.DataFrame(cells).to_csv(tmp_path / "in.tsv", sep="\t", index=False, quoting=quoting)
    assert read(tmp_path / "in.tsv") == cells


def test_a_value_that_equals_a_column_name_is_no_header(saved):
    with pytest.raises(UserError, match=r"no column 'text'. Columns found: 'title', 'kind'"):
        read(saved("title,kind\nA letter,text\nA photo,image\n"), ["text"])


def test_a_long_cell(saved):
    assert read(saved(f"text\n{'word ' * 100_000}end\n"), ["text"])["text"][0].endswith("word end")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("in.csv", CLEAN + "\nd,pots, pans,x\n", "row 6: 4 cell.* header has 3"),
        ("in.csv", CLEAN + "d,cut sho", "row 5: 2 cell"),
        ("in.csv", CLEAN + 'd,"He said "hi" there",x\n', "row 5: a stray double quote"),
        ("in.csv", CLEAN + 'd,"open,x\ne,pan,y\n', "row 5: a stray double quote"),
        ("in.csv", "id,text,Text,label\n1,a,b,c\n", "2 columns named 'text'"),
        ("in.csv", "sku;title;label\n1;a;b\n", "no column 'id'. Columns found: 'sku', 'title', 'label'"),
        ("in.csv", "\n\n", "is empty"),
        ("in.csv", "", "is empty"),
        ("in.csv", CLEAN.encode("utf-16-le"), "Save it as UTF-8"),
        ("in.csv", bytes(range(256)) * 4, "Save it as UTF-8"),
        ("in.csv.gz", gzip.compress(CLEAN.encode())[:-12], "incomplete gzip"),
        ("in.jsonl", '{"id": 1}\n\n{"id": \n', "row 3: not a JSON object"),
        ("in.jsonl", '[{"id": 1}]', "one whole object a line"),
        ("in.jsonl", '{"id": 1, "text": {"a": 1}, "label": 1}', "row 1: 'text' holds nested"),
        pytest.param("in.jsonl", '{"a":' + "[" * 100_000, "nested too deeply", id="deep"),
        ("in.parquet", CLEAN, "is not Parquet"),
        ("in.xlsx", CLEAN, "not a readable workbook"),
        ("in.docx", CLEAN, "no known format"),
    ],
)
def test_bad_files_name_the_cause(saved, name, content, message):
    with pytest.raises(UserError, match=message) as error:
        read(saved(content, name))
    assert name in str(error.value)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("suffix", [".jsonl", ".parquet", ".xlsx"])
def test_typed_values_become_text(tmp_path, saved, suffix, packed):
    frame = pd.DataFrame({"ID": [7, 8, 9], "text": ["007", "NA", None], "label": [1.0, np.nan, 2.5]})
    path = tmp_path / f"in{suffix}"
    if suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_parquet if suffix == ".parquet" else frame.to_excel)(path, index=False)
    if packed:
        path = saved(gzip.compress(path.read_bytes()), f"{path.name}.gz")
    expected = {"id": ["7", "8", "9"], "text": ["007", "NA", ""], "label": ["1", "", "2.5"]}
    assert read(path) == read(frame) == expected


@pytest.mark.parametrize("dtype", ["Int64", "int64[pyarrow]", "category", object])
def test_missing_values_do_not_round_large_ids(dtype):
    frame = pd.DataFrame({"id": pd.Series([2**60 + 1, None], dtype=object).astype(dtype)})
    assert read(frame, ["id"]) == {"id": [str(2**60 + 1), ""]}


def test_a_named_index_is_a_column():
    assert read(pd.DataFrame(CELLS).set_index("id")) == CELLS


def test_a_json_key_may_first_appear_late(saved):
    path = saved('{"text": "a"}\n' * 999 + '{"text": "b", "label": "x"}\n', "in.jsonl")
    assert read(path, ["label"])["label"] == [""] * 999 + ["x"]


def test_label_lists(tmp_path):
    frame = pd.DataFrame({"label": [["a", "b"], [], None]})
    frame.to_parquet(tmp_path / "in.parquet")
    frame.to_json(tmp_path / "in.jsonl", orient="records", lines=True)
    for source in frame, tmp_path / "in.parquet", tmp_path / "in.jsonl":
        assert read(source, ["label"], joined={"label": "|"}) == {"label": ["a|b", "", ""]}
        with pytest.raises(UserError, match=r"row 1: .*set label_separator"):
            read(source, ["label"], joined={"label": None})
        with pytest.raises(UserError, match="'a' contains 'a'"):
            read(source, ["label"], joined={"label": "a"})


def test_sheets(tmp_path):
    path = workbook(
        tmp_path / "in.xlsx",
        Cover=[["Read me"]],
        Blank=[],
        Spring=[["Title"], [], [None, *NAMES], [None, 1, "pan", "a"], [], [None, 2, "pot", "b"]],
        Autumn=[NAMES, [3, "hose", "c"]],
    )
    table = open_table(path, NAMES)
    [block] = table.blocks(["id"])
    assert (block.rows, block.cells) == ([4, 6], {"id": ["1", "2"]})
    assert "read sheet 'Spring' and left out 'Autumn'" in table.notes[0]
    assert read(path, sheet="autumn")["text"] == ["hose"]
    with pytest.raises(UserError, match=r"no sheet 'Winter'. Its sheets: 'Cover'"):
        read(path, sheet="Winter")


def test_a_merged_label_applies_to_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in ["Title"], NAMES, [1, "pan", "a"], [2, "pot"], [3, "hose", "#N/A"]:
        book.active.append(row)
    for cells in "A1:C1", "C3:C4", "H3:H9":
        book.active.merge_cells(cells)
    book.save(tmp_path / "in.xlsx")
    assert read(tmp_path / "in.xlsx")["label"] == ["a", "a", ""]


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the public data")
@pytest.mark.parametrize("name", ["goemotions/goemotions", "amazon2014_beauty/nodes", "citeseer_m10/nodes"])
def test_published_tsv_files_read_exactly(name):
    path = SHARED / f"{name}.tsv.gz"
    lines = gzip.decompress(path.read_bytes()).decode().split("\n")[1:-1]
    texts = [text for block in open_table(path, NAMES).blocks(["text"]) for text in block.cells["text"]]
    assert texts == [line.split("\t")[-1] for line in lines]
