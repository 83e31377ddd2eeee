import csv
import gzip
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexigraph.core.errors import UserError
from lexigraph.tables.formulas import guard, unguard
from lexigraph.tables.reading import open_table
from lexigraph.tables.writing import TableWriter, write_table

AWKWARD = st.lists(st.sampled_from([*"\"',;|\t\r\n =+-@1.aé日😊", "NA", "text"]), max_size=6).map("".join)
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def test_standard_output_is_csv_and_each_batch_arrives_at_once(capsys):
    with TableWriter(None) as writer:
        writer.write({"id": ["a,b"], "confidence": np.array([1 / 3], np.float32)})
        assert capsys.readouterr().out == 'id,confidence\n"a,b",0.333333\n'
        writer.write({"id": np.array(["=c"]), "confidence": np.array([1.0])})
        assert capsys.readouterr().out == "'=c,1\n"


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\rx", " =1", "'=1", "-", "-1\n"])
def test_formulas_are_guarded(cell):
    assert guard(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["-1", "+1", "-0.5", "-1e-3", "a=b", "'tis", "'-1", ""])
def test_numbers_and_words_are_left_alone(cell):
    assert guard(cell) == unguard(cell) == cell


def test_parquet_and_json_lines_keep_exact_values(tmp_path):
    for name in "out.parquet", "out.jsonl.gz":
        with TableWriter(tmp_path / name) as writer:
            writer.write({"id": ["=1"], "confidence": np.array([1 / 3])})
            writer.write({"id": ["007"], "confidence": np.array([1e-9])})
    expected = [{"id": "=1", "confidence": 1 / 3}, {"id": "007", "confidence": 1e-9}]
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == expected
    lines = gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).splitlines()
    assert list(map(json.loads, lines)) == expected


def test_parquet_without_batches_is_still_parquet(tmp_path):
    with TableWriter(tmp_path / "out.parquet"):
        pass
    assert pq.read_table(tmp_path / "out.parquet").num_rows == 0


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.parquet"])
def test_an_error_keeps_the_old_file_and_leaves_no_other(tmp_path, name):
    path = tmp_path / name
    path.write_text("old")

    def fail_midway():
        with TableWriter(path) as writer:
            writer.write({"id": ["1"]})
            raise KeyError

    with pytest.raises(KeyError):
        fail_midway()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize("name", ["out.xls", "out", "out.parquet.gz"])
def test_other_suffixes_are_refused_at_once(tmp_path, name):
    with pytest.raises(UserError, match=r"\.csv, \.tsv"):
        TableWriter(tmp_path / name)


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="Cannot write"):
        write_table(tmp_path / "file" / "out.csv", {"id": ["1"]})


@SEEDED
@given(st.lists(AWKWARD, min_size=1, max_size=5))
def test_any_csv_reader_gets_the_cells_back(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_table(path, {"id": cells, "text": cells})
    with path.open(newline="", encoding="utf-8") as file:
        assert [unguard(row["text"]) for row in csv.DictReader(file)] == cells


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".tsv.gz", ".jsonl", ".parquet"])
@SEEDED
@given(st.lists(st.tuples(AWKWARD.map(str.strip), AWKWARD.map(str.strip)), min_size=1, max_size=5))
def test_what_is_written_is_read_back(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"round{suffix}"
    texts, labels = map(list, zip(*rows, strict=True))
    columns = {"text": texts, "id": list(map(str, range(len(rows)))), "label": labels}
    write_table(path, columns)
    [block] = open_table(path, list(columns)).blocks(columns)
    assert block.cells == columns


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_guarded_cells_and_names_come_back_as_they_were(tmp_path, suffix):
    columns = {"id": ["@al", "'=1", "'tis"], "+": ["+", "-", "=A1"]}
    write_table(tmp_path / f"out{suffix}", columns)
    assert (tmp_path / f"out{suffix}").read_text().replace("\t", ",").startswith("id,'+\n'@al,'+\n")
    [block] = open_table(tmp_path / f"out{suffix}", ["id"]).blocks(columns)
    assert block.cells == columns
