import csv
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexigraph.core.errors import UserError
from lexigraph.tables.files import files_of
from lexigraph.tables.lines import file_lines
from lexigraph.tables.reading import open_table

CELLS = {"text": ["kettle", "bread knife", "ladle"], "label": ["pots", "knives", "spoons"]}
FRAME = pd.DataFrame(CELLS)
RECORDS = FRAME.to_dict("records")


def read(path, content=None, names=("text", "label"), size=2):
    """The row numbers, and the cells."""
    if content is not None:
        path.write_bytes(content.encode())
    table = open_table(path, ["id", *names])
    blocks = list(table.blocks(names, size, joined={"label": table.label_separator}))
    rows = [row for block in blocks for row in block.rows]
    return rows, {name: [cell for block in blocks for cell in block.cells[name]] for name in names}


@pytest.mark.parametrize("size", [1, 2, 512])
@pytest.mark.parametrize(
    "rows",
    [
        '"Wok 12 in,pans\nlid,lids\n\nlid 10",lids\n',
        'wok,"\npan,"\n',
        '"Wok,"pans, deep"\nlid,lids\n',
        '"Wok,pans\n"10" lid,lids\n',
        '"Wok, 12" wide",pans\n',
    ],
)
def test_a_stray_quote_names_its_row(tmp_path, rows, size):
    with pytest.raises(UserError, match=r"row 3: a (stray )?double quote"):
        read(tmp_path / "in.csv", f"text,label\nkettle,pots\n{rows}ladle,spoons\n", size=size)


@pytest.mark.parametrize(
    ("header", "texts"),
    [
        ("text,label", ["Hello, world\nbye"]),
        ("text,label", ["Costs 1,000\nor more", "pan", "pan", "Two\nlines"]),
        ("text,label", ["\nStarts with a break"]),
        ('"text",label', ["Costs 1,000\nor more"]),
    ],
)
def test_cells_with_line_breaks_are_not_taken_for_rows(tmp_path, header, texts):
    content = header + "".join(f'\n"{text}",pans' for text in texts)
    assert read(tmp_path / "in.csv", content)[1]["text"] == list(map(str.strip, texts))


def test_many_joined_rows_are_refused_beside_a_real_line_break(tmp_path):
    with pytest.raises(UserError, match="row 3: a double quote joins 5 lines"):
        read(tmp_path / "in.csv", 'text,label\n"two\nlines",a\n"wok,a\n' + "pan,a\n" * 3 + 'lid 9",b\n')


@pytest.mark.parametrize("size", [1, 2, 512])
def test_a_cell_may_begin_with_a_quotation(tmp_path, size):
    content = 'text,label\n"two\r\nlines",a\n"12" wok,"b, ""c"""\n\n"lid" ,c\n"9" pan,d'
    assert read(tmp_path / "in.csv", content, size=size) == (
        [2, 3, 5, 6],
        {"text": ["two\r\nlines", '"12" wok', "lid", '"9" pan'], "label": ["a", 'b, "c"', "c", "d"]},
    )


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.lists(st.text('a",;\n\r ', max_size=6).map("x{}x".format), min_size=1, max_size=6))
def test_a_csv_writer_s_file_is_read_exactly_or_refused(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["text", "label"], *([text, "a"] for text in texts)])
    try:
        outcome = read(path)[1]["text"]
    except UserError as error:
        outcome = str(error)
    assert outcome == texts or "each look like a row" in outcome


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("kind,message\nbill,pay\nchat,tea; jam; bread\nbill,due\n", "found: 'kind', 'message'\\."),
        ("kind;message\nbill;pay\nchat;tea, jam, bread\nbill;due\n", "found: 'kind', 'message'\\."),
        ("message\npay\ntea; jam\ndue\n", "found: 'message'\\."),
        ("Export\nkind,message\nbill,pay\nchat,tea,jam\nbill,due\n", "found: 'kind', 'message'\\."),
        ("Sharp, light\tknives\nBig\tpots\nBlunt, sadly\tknives\n", "no header: row 1 holds 'Sharp, light'"),
        ("1,2\n3,4\n", "no header"),
    ],
)
def test_a_missing_column_shows_the_real_first_row(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / "in.txt", content)


def test_the_header_s_row(tmp_path):
    (tmp_path / "in.csv").write_text("Export\n\ntext,label\npan,a\n")
    FRAME.to_excel(tmp_path / "in.xlsx", startrow=3, startcol=2)
    sources = tmp_path / "in.csv", tmp_path / "in.xlsx", FRAME
    assert [open_table(source, list(CELLS)).header_row for source in sources] == [3, 4, 0]


DOCUMENTS = {
    **{name: FRAME.to_json(orient=name) for name in ("records", "columns", "index", "split", "table")},
    "indented": json.dumps(RECORDS, indent=1),
    "wrapped": json.dumps({"id": "export", "links": [{"next": None}], "data": RECORDS}),
    "columns as lists": json.dumps(CELLS),
    "lines": FRAME.to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("layout", DOCUMENTS)
def test_json_layouts(tmp_path, layout):
    assert read(tmp_path / "in.json", DOCUMENTS[layout]) == ([1, 2, 3], CELLS)


def test_a_lone_json_object_is_one_row(tmp_path):
    content = json.dumps({**RECORDS[0], "reviews": [{"text": "Good"}]})
    assert read(tmp_path / "in.json", content)[1] == {"text": ["kettle"], "label": ["pots"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"train": RECORDS, "test": RECORDS}), "several tables: 'train', 'test'"),
        (json.dumps({"text": ["a"], "label": []}), "different lengths"),
        (json.dumps({"columns": ["text", "label"], "data": [["a", "b"], ["c"]]}), "row 2: 1 cell"),
        ('[\n{"text": "a"},\n{"text": NaN}\n]', "line 3: JSON is malformed"),
        ('[{"text": "a"}, "b"]', "row 2: not a JSON object"),
        ("[]", "is empty"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_json_documents(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / "in.json", content)


def test_fasttext(tmp_path):
    path = tmp_path / "in.txt"
    content = '__label__pots "big, kettle\n\n__label__knives __label__bread\tknife\nladle\n'
    cells = {"text": ['"big, kettle', "knife", "ladle"], "label": ["pots", "knives|bread", ""]}
    assert read(path, content) == ([1, 3, 4], cells)
    assert list(file_lines(path, 9)) == [['"big, kettle', "", "knife", "ladle"]]
    assert read(path, "kettle __label__a|b\n") == ([1], {"text": ["kettle"], "label": ["a|b"]})
    assert open_table(path, ["text"]).label_separator is None


@pytest.mark.parametrize("name", ["in.csv", "in.xlsx"])
def test_a_zip_of_one_table(tmp_path, name):
    (FRAME.to_csv if name == "in.csv" else FRAME.to_excel)(tmp_path / name, index=False)
    with zipfile.ZipFile(tmp_path / "Archive.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / name, f"export/{name}")
        archive.writestr(f"__MACOSX/export/._{name}", "")
    assert read(tmp_path / "Archive.zip")[1] == CELLS
    with zipfile.ZipFile(tmp_path / "Archive.zip", "a") as archive:
        archive.writestr("more.csv", "")
    with pytest.raises(UserError, match="holds 2 files"):
        read(tmp_path / "Archive.zip")


def test_a_folder_of_parquet_parts(tmp_path):
    for row, name in enumerate(["part.2.parquet", "part.9.parquet", "part.10.parquet"]):
        FRAME[row : row + 1].to_parquet(tmp_path / name)
    for name in "_SUCCESS", ".part.2.parquet", "README.md":
        (tmp_path / name).touch()
    assert read(tmp_path) == ([1, 2, 3], CELLS)
    assert len(files_of(tmp_path)) == 3
    FRAME[["text"]].to_parquet(tmp_path / "part.11.parquet")
    with pytest.raises(UserError, match=r"part\.11\.parquet differ in the columns 'label'"):
        read(tmp_path)


def test_partition_folders_are_a_column(tmp_path):
    FRAME.assign(label=["007", "a/b c", None]).to_parquet(tmp_path, partition_cols=["label"])
    assert dict(zip(*read(tmp_path)[1].values(), strict=True)) == {
        "kettle": "007",
        "bread knife": "a/b c",
        "ladle": "",
    }


def test_an_opendocument_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = [list(CELLS), *zip(*CELLS.values(), strict=True)]
    xml = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "in.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Sheet1">{xml}</table:table>')
    assert read(tmp_path / "in.ods") == ([2, 3, 4], CELLS)


def test_a_far_cell_is_refused_unless_it_is_empty_or_on_another_sheet(tmp_path):
    path = tmp_path / "in.xlsm"
    book = openpyxl.Workbook()
    book.active["B2"], book.active["B3"] = "text", "kettle"
    book.active["Z1048576"].number_format = "0.00"
    book.create_sheet("Notes")["A1"] = "x"
    book["Notes"]["AB999999"] = "x"
    book.save(path)
    [block] = open_table(path, ["text"], sheet="Sheet").blocks(["text"])
    assert (block.rows, block.cells) == ([3], {"text": ["kettle"]})
    with pytest.raises(UserError, match="sheet 'Notes' is nearly empty but has cells as far as AB999999"):
        read(path)
