import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.datasets.table import Columns, new_rows
from lexigraph.graphs.clashes import StoredTexts

NEW = pd.DataFrame({"id": ["n1", "n2", "n3"], "text": ["pan", "", "hose"]})


def contents(batches):
    return [(batch.ids, batch.texts) for batch in batches]


def named(relation):
    rows = relation.matrix.toarray().tolist()
    return [{name: w for name, w in zip(relation.targets, row, strict=True) if w} for row in rows]


def test_labels_and_splits_are_not_checked(tmp_path):
    (tmp_path / "new.csv").write_text("text,label,split\npan,x,?\npot,x,?\n\nhose,x,?\n")
    batches = list(new_rows(tmp_path / "new.csv", None, None, Columns(id_column="sku"), 2))
    assert contents(batches) == [(["1", "2"], ["pan", "pot"]), (["4"], ["hose"])]
    assert batches[0].labels is None


def test_stored_names_come_first_and_standard_ones_serve():
    columns = Columns(text_column=["title", "brand"], id_column="sku")
    own = pd.DataFrame({"sku": [7], "id": [1], "title": ["pan"], "brand": ["Acme"], "text": ["no"]})
    assert contents(new_rows(own, columns=columns)) == [(["7"], ["pan Acme"])]
    assert contents(new_rows(own[["id", "text"]], columns=columns)) == [(["1"], ["no"])]
    with pytest.raises(UserError, match="no column 'brand'"):
        list(new_rows(own[["title", "text"]], columns=columns))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_line_of_plain_text_is_answered(tmp_path, encoding):
    (tmp_path / "new.txt").write_bytes('text\r\n\r\n"café", a\u2028b\r\nlast'.encode(encoding))
    assert contents(new_rows(str(tmp_path / "new.txt"), batch_rows=3)) == [
        (["1", "2", "3"], ["text", "", '"café", a\u2028b']),
        (["4"], ["last"]),
    ]


def test_standard_input_is_answered_as_it_arrives(monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        batches = new_rows("-")
        pipe.write(b"pan\n\ncaf\xc3")
        assert contents([next(batches)]) == [(["1", "2"], ["pan", ""])]
        pipe.write(b"\xa9\r\nlast")
        assert contents([next(batches)]) == [(["3"], ["café"])]
        pipe.close()
        assert contents(batches) == [(["4"], ["last"])]


def test_each_batch_has_its_own_links_from_either_end():
    edges = pd.DataFrame(
        {"src": ["n1", "t2", "t1", "n3"], "dst": ["t1", "n1", "t9", "n1"], "weight": [1, 2, 3, 4]}
    )
    first, second = (batch.links["links"] for batch in new_rows(NEW, edges, batch_rows=2))
    assert named(first) == [{"t1": 1, "t2": 2, "n3": 4}, {}]
    assert sorted(first.targets) == ["n3", "t1", "t2"]
    assert (named(second), second.targets) == ([{"n1": 4}], ["n1"])


def test_each_batch_has_its_own_interactions():
    clicks = pd.DataFrame({"id": ["n3", "t1", "n3"], "item": ["p", "q", "p"]})
    first, second = (batch.interactions for batch in new_rows(NEW, None, clicks, batch_rows=2))
    assert (first.matrix.shape, first.targets) == ((2, 0), [])
    assert (named(second), second.targets) == ([{"p": 2}], ["p"])


def test_ids_may_be_spelt_with_point_zero():
    new = pd.DataFrame({"id": ["8", "9", "9.0"], "text": "pan"})
    edges = pd.DataFrame({"src": ["8.0", "2.0", "9.0"], "dst": ["1", "8", "1"]})
    clicks = pd.DataFrame({"id": ["8.0", "8"], "item": ["5.0", "5.0"]})
    [batch] = new_rows(new, edges, clicks)
    assert batch.links["links"].onto({"1": 0, "2": 1}).toarray().tolist() == [[1, 1], [0, 0], [1, 0]]
    assert batch.interactions.onto({"5": 0}).toarray().tolist() == [[2], [0], [0]]


def check_ids(stored, ids, texts, *edges):
    new, edges = pd.DataFrame({"id": ids, "text": texts}), pd.DataFrame(edges, columns=["src", "dst"])
    for batch in new_rows(new, edges, batch_rows=1):
        stored.check_ids(batch, {"1": 0, "2": 1, "3": 2})


def test_a_training_rows_id_on_another_text_is_a_clash():
    stored = StoredTexts.of(["pan", "pot", "lid"])
    check_ids(stored, [1, 2], ["pan", "pot"], (1, 2), (3, 1))  # the training rows themselves
    check_ids(stored, [1, 4], ["hose", "tap"], (4, 1))  # only row 4 is linked
    for edge in (1, 2), (2, 3), (2, 2):
        with pytest.raises(UserError, match="The id '2' names both"):
            check_ids(stored, [1, 2], ["pan", "hose"], edge)


def test_a_model_without_hashes_warns_of_a_clash_once(monkeypatch):
    warnings = []
    monkeypatch.setattr(log, "warning", lambda message, *values: warnings.append(message % values))
    check_ids(StoredTexts(), [1, 2], ["hose", "tap"], (1, 2))
    assert [warning[:21] for warning in warnings] == ["The id '1' names both"]


def test_some_pair_must_name_an_input_row():
    unrelated = pd.DataFrame({"src": ["t1"], "dst": ["t2"], "id": ["t1"], "item": ["p"]})
    for pairs in {"edges": unrelated}, {"interactions": unrelated}:
        with pytest.raises(UserError, match=r"no row matches the ids of the input.*like 'n1'"):
            list(new_rows(NEW, **pairs))
    [batch] = new_rows(NEW, {"viewed": unrelated, "bought": unrelated.assign(dst="n2")})
    assert (named(batch.links["viewed"]), named(batch.links["bought"])) == ([{}] * 3, [{}, {"t1": 1}, {}])


@pytest.mark.parametrize("source", ["-", NEW[["text"]]])
def test_edges_need_ids(source):
    with pytest.raises(UserError, match="need ids"):
        next(new_rows(source, pd.DataFrame({"src": ["1"], "dst": ["2"]})))


@pytest.mark.parametrize("name", ["new.csv", "new.tsv", "new.txt", "new.jsonl"])
def test_memory_does_not_grow_with_the_input(tmp_path, monkeypatch, name):
    monkeypatch.setattr("lexigraph.tables.text_file._SAMPLE_BYTES", 1 << 14)
    text = "pan " * 250
    (tmp_path / name).write_text(
        f'{{"text": "{text}"}}\n' * 5000 if "json" in name else "text\n" + f"{text}\n" * 5000
    )
    next(new_rows(tmp_path / name))  # imports
    tracemalloc.start()
    rows = sum(map(len, new_rows(tmp_path / name, batch_rows=50)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows >= 5000
    assert peak < 1_000_000  # a fifth of the file


def test_predicting_from_csv_imports_no_large_library(tmp_path):
    (tmp_path / "new.csv").write_text("text\npan\n")
    script = """
import sys
from lexigraph.datasets.table import new_rows
from lexigraph.tables.writing import write_table
write_table(None, {"text": next(new_rows("new.csv")).texts})
assert not {"pandas", "pyarrow", "torch"} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert result.stdout.split() == [b"text", b"pan"]


def test_the_guessed_encoding_of_edges_is_logged(monkeypatch):
    warnings = []
    monkeypatch.setattr(log, "warning", lambda _, note: warnings.append(note))
    Path("new.csv").write_text("id,text\nn,pan\n")
    Path("edges.csv").write_text("src,dst\nn,a\n", "utf-16")
    [batch] = new_rows("new.csv", "edges.csv")
    assert batch.links["links"].targets == ["a"]
    assert [note.partition(". ")[0] for note in warnings] == ["edges.csv: read as utf-16"]


def test_rows_without_text_are_answered_and_counted(monkeypatch):
    warnings = []
    monkeypatch.setattr(log, "warning", lambda _, note: warnings.append(note))
    Path("new.jsonl").write_text('{"id": "a", "text": "pan"}\n{"id": "b", "title": "hose"}\n')
    assert [batch.texts for batch in new_rows("new.jsonl", batch_rows=1)] == [["pan"], [""]]
    assert warnings == ["new.jsonl: answered 1 row with no text."]
