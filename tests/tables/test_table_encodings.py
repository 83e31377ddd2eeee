import gzip
import io
import tracemalloc

import pytest

from lexigraph.core.errors import UserError
from lexigraph.tables.lines import file_lines, standard_input_lines
from lexigraph.tables.reading import open_table
from lexigraph.tables.text_file import TextFile

LEGACY = {
    "cp1251": ["Чайник со свистком", "Нож для хлеба", "Деревянная ложка", "Большая кастрюля"],
    "cp932": ["木のまな板", "パン切りナイフ", "やかんと急須", "お茶碗のセット"],
    "gbk": ["木制菜板", "面包刀和水果刀", "电热水壶", "陶瓷饭碗套装"],
    "cp1252": ["Théière en fonte", "Couteau à pain", "Cuillère en bois", "Moule à gâteau"],
    "cp1250": ["Żeliwny czajnik", "Nóż do chleba", "Drewniana łyżka", "Duży półmisek"],
}


def texts_of(path, content, encoding=None):
    path.write_bytes(content)
    table = open_table(path, ["text"], encoding=encoding)
    return [text for block in table.blocks(["text"]) for text in block.cells["text"]], table.notes


def lines(texts):
    return "".join(f"{text}\n" for text in texts)


@pytest.mark.parametrize("plain_rows", [0, 3000])
@pytest.mark.parametrize("encoding", LEGACY)
def test_legacy_encodings_are_read_and_reported(tmp_path, encoding, plain_rows):
    texts = ["steel pan"] * plain_rows + LEGACY[encoding]
    found, [note] = texts_of(tmp_path / "in.csv", lines(["text", *texts]).encode(encoding))
    assert found == texts
    assert f"read as {encoding.replace('gbk', 'gb18030')}" in note


@pytest.mark.parametrize(
    "text", ["Пи!!", "éé", "日本ab", "😊❤️", "Ã©", "a +AGE- b", "a\x1b$Bxx\x1b(B", "<meta charset=koi8-r>é"]
)
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, text):
    assert texts_of(tmp_path / "in.csv", f"text\n{text}\n".encode()) == ([text], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_sample_may_end_before_or_inside_the_first_wide_character(tmp_path, monkeypatch, encoding):
    texts = ["pan"] * 10 + ["😊é日"] * 10
    for size in range(40, 112):
        monkeypatch.setattr("lexigraph.tables.text_file._SAMPLE_BYTES", size)
        assert texts_of(tmp_path / "in.csv", lines(["text", *texts]).encode(encoding))[0] == texts


def test_a_bad_byte_past_the_sample_names_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr("lexigraph.tables.text_file._SAMPLE_BYTES", 100)
    content = lines(["text", "\ufffd", *["pan"] * 20_000]).encode() + b"caf\xe9 set\n"
    with pytest.raises(UserError, match=r"line 20003: not valid utf-8 near 'caf\ufffd set'.*--encoding"):
        texts_of(tmp_path / "in.csv", content)


@pytest.mark.parametrize(
    ("encodings", "message"),
    [
        (["utf-8", "utf-8", "cp1252"], "line 2 is UTF-8 and line 4 is not"),
        (["cp1252"] * 500 + ["utf-8"], "line 502 is UTF-8 and line 2 is not"),
    ],
)
def test_mixed_encodings_name_a_line_of_each(tmp_path, encodings, message):
    with pytest.raises(UserError, match=message):
        texts_of(tmp_path / "in.csv", b"text\n" + b"".join(map("Théière\n".encode, encodings)))


def test_a_line_that_is_utf_8_by_chance_is_no_mixture(tmp_path):
    texts = [*LEGACY["cp1252"] * 50, "CAFÉ®"]
    assert texts_of(tmp_path / "in.csv", lines(["text", *texts]).encode("cp1252"))[0] == texts


@pytest.mark.parametrize("encoding", ["cp850", "utf-16-le", "UTF8"])
def test_a_given_encoding_is_obeyed(tmp_path, monkeypatch, encoding):
    content = "text\nGröße\n".encode(encoding)
    assert texts_of(tmp_path / "in.csv", content, encoding) == (["Größe"], [])
    assert texts_of(tmp_path / "in.json", '[{"text": "Größe"}]'.encode(encoding), encoding)[0] == ["Größe"]
    assert list(file_lines(tmp_path / "in.csv", 9, encoding)) == [["text", "Größe"]]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert list(standard_input_lines(9, encoding)) == [["text", "Größe"]]


@pytest.mark.parametrize("name", ["in.csv", "in.parquet"])
@pytest.mark.parametrize("encoding", ["klingon", "base64", "idna", ""])
def test_an_unknown_encoding_is_refused(tmp_path, name, encoding):
    with pytest.raises(UserError, match=f"Unknown encoding '{encoding}'"):
        texts_of(tmp_path / name, b"text\npan\n", encoding)


def test_a_bad_byte_on_standard_input_names_its_line(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"pan\nlid\ncaf\xe9 set\n")))
    with pytest.raises(UserError, match="line 3: not valid utf-8"):
        list(standard_input_lines(9))


@pytest.mark.parametrize("size", range(1, 6))
def test_chunks_split_no_line_and_no_line_ending(tmp_path, monkeypatch, size):
    expected = ["a\r\n", "\r\n", "b\r", "c\x0c\u2028d\n", "\n", "é"]
    (tmp_path / "in.txt").write_bytes("".join(expected).encode())
    monkeypatch.setattr("lexigraph.tables.text_file._CHUNK_CHARACTERS", size)
    assert list(TextFile(tmp_path / "in.txt", None)) == expected


@pytest.mark.parametrize("name", ["in.csv.gz", "in.jsonl.gz", "in.txt.gz"])
def test_a_line_of_2_gb_is_refused_in_little_memory(tmp_path, name):
    content = gzip.compress(b"text\n") + gzip.compress(b"a" * 2**20) * 2048
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match="line 2: over 20,000,000 characters"):
            texts_of(tmp_path / name, content)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
