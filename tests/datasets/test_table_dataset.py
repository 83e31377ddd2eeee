import shlex
from pathlib import Path

import pandas as pd
import pytest
from omegaconf import OmegaConf

from lexigraph.core.errors import UserError
from lexigraph.datasets.table import Columns, corpus_from_frames
from lexigraph.experiments.config.compose import compose_settings
from lexigraph.parts import build
from lexigraph.tables.writing import write_table

CONFIG = Path(__file__).parents[2] / "conf" / "dataset" / "table.yaml"
NODES = "id,text,label\na,red pan,x\nb,blue pan,y\nc,green hose,\n"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(**settings):
    config = OmegaConf.merge(OmegaConf.load(CONFIG), {"split": {"group_column": None}, "dataset": settings})
    return build(OmegaConf.to_container(config.dataset, resolve=True), "dataset")


def read(nodes=NODES, edges=None, interactions=None, **settings):
    for setting, content in {"path": nodes, "edges": edges, "interactions": interactions}.items():
        if content is not None:
            settings[setting] = f"{setting}.csv"
            Path(settings[setting]).write_text(content)
    return table(**settings).read()


def test_the_config_has_the_standard_names():
    assert table(path="a.csv").columns().settings() == Columns(missing_labels=["usual"]).settings()


def test_a_plain_table():
    corpus = read()
    assert corpus.ids == ["a", "b", "c"]
    assert corpus.texts == ["red pan", "blue pan", "green hose"]
    assert corpus.labels == ["x", "y", ""]
    assert (corpus.splits, corpus.groups, corpus.interactions) == (None, None, None)
    assert (corpus.links, corpus.notes) == ({}, [])


def test_named_columns_and_row_numbers():
    corpus = read(
        "Title,Brand,Tags,Family\npan,Acme,x | y|,f\n\nhose,,y,\n,,,f\n",
        text_column=["title", "brand"],
        label_column="tags",
        group_column="family",
        label_separator="|",
    )
    assert (corpus.ids, corpus.texts) == (["1", "3", "4"], ["pan Acme", "hose", ""])
    assert (corpus.labels, corpus.label_separator, corpus.groups) == (["x|y", "y", ""], "|", ["f", "", "f"])
    assert corpus.notes == [
        "path.csv: skipped 1 row with no data. The ids count them, and so have gaps.",
        "path.csv: kept 1 row with no text, first row 5.",
    ]


def test_splits():
    nodes = "text,label,split\na,x, Train\nb,y,VALIDATION\nc,x,test\nd,,test\ne,y,\n"
    corpus = read(nodes)
    assert corpus.splits == ["train", "val", "test", "", "train"]
    assert corpus.notes == ["path.csv: put 1 row with a label and no split in train."]
    assert read(nodes, split_column=None).splits is None
    assert read("text,label,split\na,x,\nb,y,\n").splits is None


def test_edges():
    corpus = read(edges="src,dst,weight\na,b,2\nb,a,3\nc,a,0.5\nb,c,0\nc,c,1\na,gone,1\n")
    assert corpus.links["links"].matrix.toarray().tolist() == [[0, 3, 0.5], [3, 0, 0], [0.5, 0, 0]]
    assert corpus.links["links"].targets == corpus.ids
    assert corpus.notes == [
        "edges.csv: dropped 1 row of 6 with an unknown id, such as 'gone'.",
        "edges.csv: dropped 1 row linking an id to itself.",
    ]


@pytest.mark.parametrize("other", ["0.5", "2.000"])
def test_three_decimals_are_fine_among_other_decimals(other):
    assert read(edges=f"src,dst,weight\na,b,1.125\nb,c,{other}\n").links["links"].matrix[0, 1] == 1.125


def test_labels_that_look_alike_are_reported():
    corpus = read("text,label\na,Pans\nb,pans.\nc,Hoses\n")
    assert corpus.labels == ["Pans", "pans.", "Hoses"]
    assert corpus.notes == ["path.csv: labels 'Pans', 'pans.' look alike, but are separate classes."]


def labelled(*labels, **settings):
    return read("text\tlabel\n" + "".join(f"pan\t{label}\n" for label in labels), **settings)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_placeholders_mean_no_label_in_every_format(suffix):
    nothing = ["N/A", "#N/A", "NULL", "nan", "\\N", "?", "-", "-"]
    write_table(Path(f"t.{suffix}"), {"text": ["pan"] * 11, "label": ["x", "NA", "unknown", *nothing]})
    corpus = table(path=f"t.{suffix}").read()
    assert corpus.labels == ["x", "NA", "unknown", *[""] * 8]
    assert "to mean no label, in 8 cells" in corpus.notes[0]
    assert "kept 'NA', 'unknown' among the classes" in corpus.notes[1]


@pytest.mark.parametrize(
    ("missing", "kept"),
    [
        ([], "? NULL nan -1 tbd"),
        (None, "? NULL nan -1 tbd"),
        ("tbd", "? NULL nan -1"),
        (["usual", "tbd"], "-1"),
        ([None, float("nan"), -1], "? tbd"),  # as the command line reads [NULL,nan,-1]
    ],
)
def test_the_placeholders_can_be_set(missing, kept):
    corpus = labelled("x", "y", "?", "NULL", "nan", "-1", "tbd", missing_labels=missing)
    assert list(filter(None, corpus.labels[2:])) == kept.split()


def test_a_minus_is_a_class_beside_a_plus_unless_it_is_listed():
    assert labelled("+", "-", "0").labels == ["+", "-", "0"]
    assert labelled("+", "-", "0", missing_labels=["-"]).labels == ["+", "", "0"]


def test_composed_and_decomposed_accents_are_one_class():
    assert labelled("caf\u00e9", "cafe\u0301", "tea").labels == ["caf\u00e9", "caf\u00e9", "tea"]
    assert labelled("cafe\u0301", "tea").labels == ["cafe\u0301", "tea"]


def test_placeholders_among_several_labels():
    assert labelled("a/?", "N/A", "b/a", label_separator="/").labels == ["a", "", "b/a"]


def test_a_whole_number_is_one_class_and_codes_stay_apart():
    assert labelled("1", "2.0", "1.0", "-3.0").labels == ["1", "2", "1", "-3"]
    assert labelled("1|1.0", "2", label_separator="|").labels == ["1", "2"]
    assert labelled("1.0", "1.1", "2.0").labels == ["1.0", "1.1", "2.0"]
    corpus = labelled(*(codes := ["1.1", "1.10", "007", "7", "70", "250.0", "250.00"]))
    assert corpus.labels == codes
    assert "labels '007', '7', '1.1', '1.10', '250.0', '250.00' look alike" in corpus.notes[0]


def test_lists_of_labels_without_a_separator_are_noted():
    [note] = labelled("a|b", "b|a").notes
    assert note.endswith("""set 'dataset.label_separator="|"'.""")
    assert labelled("Pots, pans", "Pots, lids").notes == []
    assert labelled("a|b", "a", path_separator="|").notes == []


def test_a_fasttext_file_brings_its_own_separator():
    Path("t.txt").write_text("__label__a __label__b pan\n__label__b lid\n")
    corpus = table(path="t.txt").read()
    assert [cell.split(corpus.label_separator) for cell in corpus.labels] == [["a", "b"], ["b"]]


def test_an_id_may_be_spelt_with_point_zero_unless_a_row_has_that_name():
    nodes = "id,text,label\n1,a,x\n2,b,y\n2.0,c,x\n3.0,d,y\n007,e,x\n"
    corpus = read(nodes, "src,dst\n1.0,2.0\n3,2\n1,7.0\n", "id,item\n1.0,p\n1,p\n")
    assert list(zip(*corpus.links["links"].matrix.nonzero(), strict=True)) == [(0, 2), (1, 3), (2, 0), (3, 1)]
    assert corpus.notes == ["edges.csv: dropped 1 row of 3 with an unknown id, such as '7.0'."]
    assert corpus.interactions.matrix.toarray().ravel().tolist() == [2, 0, 0, 0, 0]


def test_row_numbers_start_under_the_header():
    assert read("My export,\n\ntext,label\npan,x\n,\nlid,y\n").ids == ["1", "3"]


def test_the_encoding_applies_to_every_text_file():
    Path("n.csv").write_text("id,text,label\nж,a,да\nщ,b,нет\n", "mac_cyrillic")
    Path("e.csv").write_text("src,dst,id,item\nж,щ,ж,Я\n", "mac_cyrillic")
    corpus = table(path="n.csv", edges="e.csv", interactions="e.csv", encoding="mac_cyrillic").read()
    assert (corpus.labels, corpus.interactions.targets) == (["да", "нет"], ["Я"])
    assert corpus.links["links"].matrix.nnz == 2


def test_a_folder_of_parquet_parts():
    parts = [Path("parts", f"{label}.parquet") for label in "xy"]
    Path("parts").mkdir()
    for part in parts:
        write_table(part, {"text": ["pan"], "label": [part.stem]})
    assert table(path="parts").files() == parts
    corpus = table(path="parts").read()
    assert (corpus.ids, corpus.labels) == (["1", "2"], ["x", "y"])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("text_column=[Title,Body (HTML)]", ["Title", "Body (HTML)"]),
        ("text_column=['a, b', Größe,Men's]", ["a, b", "Größe", "Men's"]),
        ("text_column=Title,Body", ["Title", "Body"]),
        ("label_column=Men's (EU)", "Men's (EU)"),
        ("edges={viewed:a (1).csv,bought:b.csv}", {"viewed": "a (1).csv", "bought": "b.csv"}),
        ("path_separator=>", ">"),
    ],
)
def test_the_suggested_quoting_works(typed, meant):
    with pytest.raises(UserError) as error:
        compose_settings(["dataset=table", "dataset.path=a.csv", f"dataset.{typed}"])
    [suggested] = shlex.split(str(error.value)[str(error.value).rindex(": 'dataset.") + 2 :])
    settings = compose_settings(["dataset=table", "dataset.path=a.csv", suggested])
    assert settings.dataset[typed.partition("=")[0]] == meant


def test_named_relations_and_their_files():
    for name, content in {"n.csv": NODES, "v.csv": "src,dst\na,b\n", "b.tsv": "src\tdst\nb\tc\n"}.items():
        Path(name).write_text(content)
    dataset = table(path="n.csv", edges={"viewed": "v.csv", "bought": "b.tsv"})
    assert dataset.files() == [Path("n.csv"), Path("v.csv"), Path("b.tsv")]
    rows = {name: links.matrix.toarray()[1].tolist() for name, links in dataset.read().links.items()}
    assert rows == {"viewed": [1, 0, 0], "bought": [0, 0, 1]}
    with pytest.raises(UserError, match=r"absent\.csv does not exist"):
        table(path="n.csv", interactions="absent.csv").files()


def test_interactions():
    corpus = read(interactions="id,item,count\ngone,p0,1\na,p1,2\na,p1,3\nc,007,1\nb,p2,0\n")
    assert corpus.interactions.targets == ["p1", "007"]
    assert corpus.interactions.matrix.toarray().tolist() == [[5, 0], [0, 0], [0, 1]]
    assert corpus.notes == ["interactions.csv: dropped 1 row of 5 with an unknown id, such as 'gone'."]


def test_a_log_may_use_the_id_column_of_the_nodes():
    corpus = read(NODES.replace("id", "query"), interactions="id,query,item\n1,b,p\n", id_column="query")
    assert corpus.interactions.matrix.toarray().tolist() == [[0], [1], [0]]


def test_frames_match_ids_across_types():
    nodes = pd.DataFrame({"id": [1, 2, 3], "text": ["a", "b", "c"], "label": [0, 1, None]})
    corpus = corpus_from_frames(nodes, pd.DataFrame({"src": [1.0], "dst": ["3"]}), None, Columns())
    assert corpus.labels == ["0", "1", ""]
    assert corpus.links["links"].matrix.toarray()[0].tolist() == [0, 0, 1]
    with pytest.raises(UserError, match="must be a pandas DataFrame or a path, not list"):
        corpus_from_frames(nodes, [(1, 2)])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"nodes": NODES + "\na,again,x\n"}, "path.csv, row 6: id 'a' is repeated from row 2"),
        ({"nodes": NODES + ",no id,x\n"}, "row 5: the id is empty"),
        ({"nodes": "id,title,label\n1,a,x\n"}, "found: 'id', 'title', 'label'.*dataset.text_column"),
        ({"nodes": "id,text\n1,a\n"}, "no column 'label'"),
        ({"nodes": "id,text,label\n"}, "no rows"),
        ({"nodes": "text,label\na,x\nb,x\nc,\n"}, "a single class, 'x'"),
        ({"nodes": "text,label\na,\n"}, "no labels"),
        ({"nodes": "text,label\n,x\n,y\n"}, "every text is empty"),
        ({"nodes": "text,label,split\na,x,train\nb,y,tset\n"}, "row 3: unknown split 'tset'"),
        ({"nodes": "text,label,split\na,x,test\nb,y,val\n"}, "no labelled train row"),
        ({"id_column": "sku"}, "no column 'sku'"),
        ({"group_column": "family"}, "no column 'family'.*split.group_column"),
        ({"text_column": ["text", "label"]}, "both the label and a text"),
        ({"text_column": []}, "text_column is empty"),
        ({"path_separator": ""}, "path_separator is empty"),
        ({"nodes": "text,label\na,x\nb,?\n"}, "a single class, 'x'.*'\\?' to mean no label"),
        ({"sheet": 2024}, "no sheet '2024'"),
        ({"nodes": "text,label\na,x\nb,y\n", "edges": "src,dst\n1,2\n"}, "need ids, not row numbers"),
        ({"id_column": None, "interactions": "id,item\n1,p\n"}, "need ids, not row numbers"),
        ({"edges": "from,to\na,b\n"}, "edges.csv has no column 'src'. Columns found: 'from', 'to'"),
        ({"edges": "src,dst\na,b\n", "weight_column": "w"}, "no column 'w'"),
        ({"edges": "src,dst\n"}, "edges.csv has no rows"),
        ({"edges": "src,dst\na,b\nb,\n"}, "row 3: 'dst' is empty"),
        ({"edges": "src,dst\nA,B\n"}, "no row matches.*Row 2 has 'A' and 'B'.*like 'a'"),
        ({"edges": "src,dst,weight\na,b,1\nb,c,-2\n"}, "row 3: weight '-2' is negative"),
        ({"edges": "src;dst;weight\na;b;1,5\n"}, "row 2: weight '1,5' is not a number"),
        ({"edges": "src,dst,weight\na,b,nan\n"}, "not a number"),
        ({"edges": "src,dst,weight\na,b,\n"}, "not a number"),
        ({"edges": "src,dst,weight\na,b,inf\n"}, "too large"),
        ({"interactions": "id,item,count\na,p,many\n"}, "row 2: count 'many' is not a number"),
        ({"interactions": "id;item;count\na;p;2\nb;p;1.500\n"}, "row 3: .*ambiguous. Write 1500 or 1.5000"),
        ({"interactions": "id,item\nz,p\n"}, "no row matches"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(UserError, match=message):
        read(**arguments)
