import codecs
import csv
import datetime
import decimal
import gzip
import io
import re
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from openpyxl.worksheet.table import Table
from python_calamine import CalamineWorkbook

from lexigraph.core.errors import UserError
from lexigraph.tables.additions import Additions, Heading
from lexigraph.tables.reading import open_table
from lexigraph.tables.rewriting import Rewriter
from lexigraph.tables.writing import TableWriter
from workbooks import cells_of, parts_of, rich_workbook, with_parts

NAMES = ["text", "label", "Product Name", "Category"]
AWKWARD = st.lists(st.sampled_from([*"\"',;\t\r\n =1aé日"]), max_size=5).map("".join)


def rewritten(source, output, columns, encoding=None, **options):
    """Columns whose names the table has are replaced."""
    source, output = Path(source), Path(output)
    table = open_table(source, NAMES, encoding=encoding)
    rows = table.row_numbers()
    places = {name: table.header.index(name) for name in columns if name in table.header}
    Rewriter(source, table, output).write(Additions(rows, columns, places, **options))
    return output


def sheet_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book, book.active


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (b"", "cp1252"),
    ],
)
def test_a_csv_keeps_its_every_byte(mark, encoding):
    before = (
        'Export\r\n\r\ntext;label\r\n"café; noir" ;007\r\n\r\n;\r\ntext;label\r\n"two\nlines";\r\n=A1;"x"'
    )
    after = (
        'Export\r\n\r\ntext;label;guess;rank\r\n"café; noir" ;007;"a;é";1\r\n\r\n;;;\r\n'
        'text;label;guess;rank\r\n"two\nlines";;\'=b;\r\n=A1;"x";;2'
    )
    Path("in.csv").write_bytes(mark + before.encode(encoding))
    columns = {"guess": ["a;é", "=b", ""], "rank": np.ma.masked_equal([1, 0, 2], 0)}
    output = rewritten("in.csv", "out.csv", columns, "cp1252" if encoding == "cp1252" else None)
    assert output.read_bytes() == mark + after.encode(encoding)


def test_a_tsv_whose_quotes_are_text_stays_so_and_gzip_is_kept():
    Path("in.tsv.gz").write_bytes(gzip.compress(b'text\tlabel\n"12" pan\ta\n"big\tb\n'))
    output = rewritten("in.tsv.gz", "out.tsv.gz", {"like": ['"big', "a\tb"]})
    assert gzip.decompress(output.read_bytes()) == b'text\tlabel\tlike\n"12" pan\ta\t"big\n"big\tb\ta b\n'


@settings(derandomize=True, database=None, deadline=None, max_examples=80)
@given(st.lists(st.tuples(AWKWARD, AWKWARD, AWKWARD), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_replacing_a_column_changes_no_other_cell(tmp_path_factory, rows, separator):
    def written(middle):
        file = io.StringIO(newline="")
        writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL)
        writer.writerows([("text", "guess", "label"), *((f"a{a}", middle or b, c) for a, b, c in rows)])
        return file.getvalue().encode()

    source = tmp_path_factory.mktemp("csv") / "in.csv"
    source.write_bytes(written(None))
    assume(not open_table(source, NAMES, encoding="utf-8").has_literal_quotes)  # lines that pass for rows
    output = rewritten(source, source.with_stem("out"), {"guess": ['N"'] * len(rows)}, "utf-8")
    assert output.read_bytes() == written('N"')


def test_json_lines_keep_their_values_as_spelt():
    Path("in.jsonl").write_bytes(b'{"text":"a","n":1.10,"guess":"old"}\r\n\r\n{"text":"b","n":[1e3]}')
    assert rewritten("in.jsonl", "out.jsonl", {"guess": ["x", "y"]}).read_bytes() == (
        b'{"text":"a","n":1.10,"guess":"x"}\r\n\r\n{"text":"b","n":[1e3],"guess":"y"}'
    )


def test_parquet_keeps_its_types_and_metadata():
    columns = {
        "text": pa.array(["a", "b"]).dictionary_encode(),
        "guess": ["old", "old"],
        "price": [decimal.Decimal("1.10"), None],
        "count": pa.array([None, 3], pa.int16()),
        "seen": pa.array([1, 2], pa.timestamp("ns", "Europe/Oslo")),
        "tags": [["x"], []],
    }
    pq.write_table(pa.table(columns, metadata={"owner": "Ann"}), "in.parquet", compression="zstd")
    rewritten("in.parquet", "out.parquet", {"guess": ["x", "y"], "rank": np.ma.masked_equal([0, 1], 0)})
    before, after = pq.read_table("in.parquet"), pq.read_table("out.parquet")
    assert after.drop(["guess", "rank"]).equals(before.drop("guess"), check_metadata=True)
    assert after.select([1, 6]).to_pydict() == {"guess": ["x", "y"], "rank": [None, 1]}
    assert pq.read_metadata("out.parquet").row_group(0).column(0).compression == "ZSTD"


def test_a_workbook_keeps_every_part_cell_and_stored_value():
    source = rich_workbook("in.xlsx", [("pan", "a"), ("=pot", ""), ("mug", "b")])
    parts = parts_of(source)
    edited = "xl/worksheets/sheet2.xml"
    parts[edited], count = re.subn(rb"(E4\*2</f>)<v ?(/>|></v>)", rb"\1<v>2</v>", parts[edited])
    with_parts(source, parts)
    columns = {"guess": ["=1+1", "a\x01<&_x0041_", "007"], "sure": np.array([0.1, 1, 0], np.float32)}
    summary = [[Heading("Done")], ["rows", 3, 0.5]]
    output = rewritten(
        source, "out.xlsx", columns, shares=["sure"], colours={"guess": {"007": "00FF00"}}, summary=summary
    )

    changed = {name for name, content in parts.items() if parts_of(output)[name] != content}
    assert {name for name in changed if not name.endswith(".rels")} == {
        *(edited, "xl/styles.xml", "xl/workbook.xml", "[Content_Types].xml")
    }
    assert cells_of(source).items() <= cells_of(output).items()
    assert (count, cells_of(output, data_only=True)["Bob's list", "F4"]) == (1, 2)
    stored = (
        CalamineWorkbook.from_path(output)
        .get_sheet_by_name("Bob's list", load_merged_cells=False)
        .to_python()
    )
    assert [row[-2:] for row in stored[2:]] == [
        ["guess", "sure"],
        ["=1+1", 0.1],
        [columns["guess"][1], 1],
        ["007", 0],
    ]

    book = openpyxl.load_workbook(output)
    sheet = book["Bob's list"]
    assert book.sheetnames == ["Notes", "Bob's list", "lexigraph summary"]
    assert list(book["lexigraph summary"].values) == [("Done", None, None), ("rows", 3, 0.5)]
    assert (sheet["H4"].data_type, sheet["I4"].number_format) == ("s", "0%")
    assert (sheet["H6"].fill.fgColor.rgb, sheet["H4"].fill.patternType) == ("FF00FF00", None)
    assert (sheet["E4"].number_format, sheet["B3"].font.color.rgb) == ("#,##0.00", "00AA0000")
    assert (sheet.auto_filter.ref, str(sheet.merged_cells)) == ("B3:I6", "B1:K1")
    assert sheet.data_validations.dataValidation[0].prompt == "Pick\none"
    assert (len(sheet._images), sheet["C4"].comment.text, list(book.defined_names)) == (
        1,
        "Ask Bob",
        ["prices"],
    )


def test_a_second_round_adds_nothing_and_lifts_a_filter_on_a_replaced_column():
    options = {"colours": {"guess": {"x": "00FF00"}}, "summary": [["one"], ["two"]]}
    rewritten(
        rich_workbook("in.xlsx", [("pan", "a"), ("pot", "")]), "1.xlsx", {"guess": ["x", "y"]}, **options
    )
    rewritten("1.xlsx", "2.xlsx", {"guess": ["x", "y"]}, **options)
    assert parts_of("1.xlsx").keys() == parts_of("2.xlsx").keys()
    assert parts_of("1.xlsx")["xl/styles.xml"] == parts_of("2.xlsx")["xl/styles.xml"]

    book = openpyxl.load_workbook("2.xlsx")
    book["Bob's list"].auto_filter.add_filter_column(6, ["x"])
    book["Bob's list"].row_dimensions[5].hidden = True
    book.save("2.xlsx")
    book = openpyxl.load_workbook(rewritten("2.xlsx", "3.xlsx", {"guess": ["", "z"]}, summary=[["three"]]))
    sheet = book["Bob's list"]
    assert [cell.value for cell in sheet["H"][2:]] == ["guess", None, "z"]
    assert (sheet.auto_filter.filterColumn, sheet.row_dimensions[5].hidden) == ([], False)
    assert list(book["lexigraph summary"].values) == [("three",)]


def test_new_columns_pass_notes_and_merged_cells_and_are_not_hidden():
    book, sheet = sheet_of([["text", "label"], ["a", "x", None, "=1"], [], ["text", "label"], ["b", "y"]])
    sheet.merge_cells("E5:F5")
    sheet.column_dimensions.group("C", "Z", hidden=True)
    book.save("in.xlsx")
    sheet = openpyxl.load_workbook(rewritten("in.xlsx", "out.xlsx", {"guess": ["p", "q"]})).active
    assert [cell.value for cell in sheet["G"]] == ["guess", "p", None, "guess", "q"]
    ranges = [(each.min, each.max, each.hidden) for each in sheet.column_dimensions.values()]
    assert ranges == [(3, 6, True), (7, 7, False), (8, 26, True)]
    assert open_table("out.xlsx", NAMES).values([6]) == [["p", "q"]]


def test_an_excel_table_grows_and_gets_no_second_filter():
    book, sheet = sheet_of([["text", "label"], ["a", "x"]])
    sheet.add_table(Table(displayName="Stock", ref="A1:B2"))
    book.save("in.xlsx")
    sheet = openpyxl.load_workbook(rewritten("in.xlsx", "out.xlsx", {"guess": ["p"]})).active
    table = sheet.tables["Stock"]
    assert (table.ref, table.autoFilter.ref, sheet.auto_filter.ref) == ("A1:C2", "A1:C2", None)
    assert [(column.id, column.name) for column in table.tableColumns][1:] == [(2, "label"), (3, "guess")]


def test_a_sheet_with_prefixed_tags_and_no_references():
    sheet_of([["text", "label"], ["a", "x"], ["b", "y"]])[0].save("in.xlsx")
    parts, name = parts_of("in.xlsx"), "xl/worksheets/sheet1.xml"
    bare = re.sub(rb' r="\w+"', b"", parts[name]).replace(b"xmlns=", b"xmlns:x=")
    with_parts("in.xlsx", parts | {name: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", bare)})
    output = rewritten("in.xlsx", "out.xlsx", {"guess": ["p", "q"]})
    assert [row[1:] for row in openpyxl.load_workbook(output).active.values] == [
        *(("label", "guess"), ("x", "p"), ("y", "q"))
    ]


def test_another_format_gets_the_values():
    day = datetime.date(2024, 1, 2)
    rows = [
        ["Title"],
        [],
        ["text", "n", "n", None, "day"],
        ["007", 0.123456789, 1, "note", day],
        ["=b", None, 2],
    ]
    book, sheet = sheet_of(rows)
    sheet["A5"].data_type = "s"
    book.save("in.xlsx")
    assert rewritten("in.xlsx", "out.csv", {"guess": ["p", "q"]}).read_text().splitlines() == [
        *("text,n,lexigraph_n,column_4,day,guess", "007,0.123456789,1,note,2024-01-02,p", "'=b,,2,,,q")
    ]
    assert pq.read_table(rewritten("in.xlsx", "out.parquet", {}))["n"].to_pylist() == [0.123456789, None]
    sheet = openpyxl.load_workbook(rewritten("out.csv", "new.xlsx", {"guess": ["r", "s"]})).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [("007", "s"), ("=b", "s")]
    assert (sheet["F3"].value, sheet.auto_filter.ref, sheet.freeze_panes) == ("s", "A1:F3", "A2")


def test_numbers_that_another_format_cannot_hold_become_text():
    Path("in.jsonl").write_text(
        '{"text": "a", "long": 100000000000000000001, "price": 1, "mixed": 9007199254740993}\n'
        '{"text": "b", "long": 2, "price": 1.5, "mixed": 0.5}\n'
    )
    table = pq.read_table(rewritten("in.jsonl", "out.parquet", {"guess": ["x", "y"]})).to_pydict()
    assert table["long"] == ["100000000000000000001", "2"]
    assert (table["price"], table["mixed"]) == ([1.0, 1.5], ["9007199254740993", "0.5"])
    pq.write_table(pa.table({"text": ["a"], "ratio": [float("inf")], "raw": [b"\xff"]}), "in.parquet")
    lines = rewritten("in.parquet", "out.jsonl", {"guess": ["x"]}).read_text()
    assert lines == '{"text":"a","ratio":"inf","raw":"/w==","guess":"x"}\n'


def test_a_table_that_was_saved_meanwhile_is_refused():
    (source := Path("in.csv")).write_text("text\na\nb\n")
    rewriter = Rewriter(source, open_table(source, NAMES), Path("out.csv"))
    source.write_text("text\nnew\na\nb\n")
    with pytest.raises(UserError, match="changed while"):
        rewriter.write(Additions([2, 3], {"guess": ["p", "q"]}))
    assert not Path("out.csv").exists()


def test_batches_make_one_workbook_and_a_cell_that_is_too_long_none():
    with TableWriter(Path("out.xlsx")) as writer:
        writer.write({"id": ["=1"], "confidence": np.array([0.1], np.float32)})
        writer.write({"id": ["007"], "confidence": np.array([1.0], np.float32)})
    assert list(openpyxl.load_workbook("out.xlsx").active.values) == [
        ("id", "confidence"),
        ("=1", 0.1),
        ("007", 1),
    ]
    with pytest.raises(UserError, match="32,767"), TableWriter(Path("long.xlsx")) as writer:
        writer.write({"id": ["a" * 40_000]})
    assert [path.name for path in Path().iterdir()] == ["out.xlsx"]
