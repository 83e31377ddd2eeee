from pathlib import Path

import pandas as pd
import pytest
from omegaconf import OmegaConf

from lexigraph.datasets.table import Columns, corpus_from_frames
from lexigraph.errors import UserError
from lexigraph.parts import build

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
    assert table(path="a.csv").columns().settings() == Columns().settings()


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
    assert (corpus.ids, corpus.texts) == (["1", "2", "3"], ["pan Acme", "hose", ""])
    assert (corpus.labels, corpus.label_separator, corpus.groups) == (["x|y", "y", ""], "|", ["f", "", "f"])
    assert corpus.notes == ["path.csv: kept 1 row with no text, first row 5."]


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
