import ast
import gzip
import json
import tracemalloc
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from lexigraph.core.errors import UserError
from lexigraph.datasets.amazon_cleaning import clean_title
from lexigraph.datasets.amazon_file import Record, as_json, parse
from lexigraph.parts import build

REPO = Path(__file__).parents[2]
DATA = REPO.parent / "shared" / "data"
SAMPLES, BEAUTY = DATA / "amazon_raw_samples", DATA / "amazon2014_beauty"
real_data = pytest.mark.skipif(not DATA.exists(), reason="needs the public data")

GOOD = b"{'asin': 'A', 'title': 'Pan', 'categories': [['Home']]}\n"
POTS, MUGS = ["Home", "Kitchen", "Pots &amp; Pans"], ["Home", "Dining", "Mugs"]
CATALOGUE = [
    {"asin": "A", "title": " Cook's  12\" pan &amp; lid", "categories": [POTS], "related": {
        "also_viewed": ["B", "B", "A", "absent", "E"], "also_bought": ["C"]}},
    {"asin": "C", "title": "Lonely mug", "categories": [["Toys", "Cups"]], "related": {"also_viewed": ["F"]}},
    {"asin": "B", "title": "Mug", "categories": [["Toys", "Cups"], MUGS, POTS]},
    {"asin": "A", "title": "Pan again", "categories": [MUGS], "related": {"also_viewed": ["C"]}},
    {"asin": "D", "title": "Pot", "categories": [POTS], "related": {"also_viewed": ["B"]}},
    {"asin": "E", "categories": [POTS], "related": {"also_viewed": ["C"]}},
    {"asin": "F", "title": "Uncategorised", "categories": [[]]},
    {"asin": "G", "title": '<span class="a-size-medium"', "categories": [POTS]},
]  # fmt: skip


def read(path, **changes):
    spec = OmegaConf.to_container(OmegaConf.load(REPO / "conf/dataset/amazon.yaml").dataset)
    return build(spec | {"path": path and str(path)} | changes, "dataset").read()


def write(folder, content):
    path = folder / "meta.json"
    path.write_bytes(content)
    return path


def lines(records, spell=repr):
    return "".join(f"{spell(record)}\n" for record in records).encode()


def edges(corpus, relation="also_viewed"):
    pairs = zip(*corpus.links[relation].matrix.nonzero(), strict=True)
    return {tuple(sorted((corpus.ids[a], corpus.ids[b]))) for a, b in pairs}


@pytest.fixture
def catalogue(tmp_path):
    return write(tmp_path, lines(CATALOGUE))


@pytest.mark.parametrize(
    "pack",
    [bytes, gzip.compress, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n").rstrip()],
    ids=["plain", "gzip", "windows"],
)
def test_a_2014_file(tmp_path, pack):
    corpus = read(write(tmp_path, pack(lines(CATALOGUE))))
    pots = "Home > Kitchen > Pots & Pans"
    assert corpus.ids == ["A", "C", "B", "D"]
    assert corpus.texts == ["Cook's 12\" pan & lid", "Lonely mug", "Mug", "Pot"]
    assert corpus.labels == [pots, "Toys > Cups", "Home > Dining > Mugs", pots]
    assert edges(corpus) == {("A", "B"), ("B", "D")}
    assert set(corpus.links["also_viewed"].matrix.data) == {1}
    assert not corpus.synthetic
    assert corpus.notes == [
        "Dropped 4 of 8 records: 1 repeating an earlier product, 1 without a title, 1 without a category, "
        "1 with a junk title.",
        "Ignored 4 of 7 also_viewed entries, which name no other kept product.",
    ]


def test_linked_only_drops_products_whose_links_lead_to_no_kept_one(catalogue):
    corpus = read(catalogue, linked_only=True)
    assert (corpus.ids, corpus.texts[1:]) == (["A", "B", "D"], ["Mug", "Pot"])
    assert edges(corpus) == {("A", "B"), ("B", "D")}
    assert "1 without a link to a kept product" in corpus.notes[0]


def test_several_relations(catalogue):
    corpus = read(catalogue, relation=["also_viewed", "also_bought", "bought_together"], linked_only=True)
    assert (corpus.ids, list(corpus.links)) == (["A", "C", "B", "D"], ["also_viewed", "also_bought"])
    assert edges(corpus, "also_bought") == {("A", "C")}
    assert corpus.notes[-1] == "The file has no bought_together links."


@pytest.mark.parametrize(
    ("label", "depth", "expected"),
    [
        ("leaf", None, "Pots & Pans"),
        ("path", 2, "Home > Kitchen"),
        ("leaf", 2, "Kitchen"),
        ("path", 1, "Home"),
    ],
)
def test_label_options(catalogue, label, depth, expected):
    assert read(catalogue, label=label, depth=depth).labels[0] == expected


def test_brand_and_price_of_each_release_follow_their_products(tmp_path):
    products = [
        {"asin": "A", "brand": "Smith &amp; Co", "price": 9.5, "related": {"also_viewed": ["C", "D"]}},
        {"asin": "B", "brand": "Unlinked", "price": 1},
        {"asin": "C", "brand": ["no", "name"], "price": "$1,299.00"},
        {"parent_asin": "D", "store": "Acme", "price": None},
    ]
    path = write(tmp_path, lines([each | {"title": "Pan", "categories": [POTS]} for each in products]))
    assert read(path).columns == {}
    assert read(path, extra_columns=["brand", "price"], linked_only=True).columns == {
        "brand": ["Smith & Co", "", "Acme"],
        "price": ["9.5", "$1,299.00", ""],
    }
    with pytest.raises(UserError, match=r"'colour'\. An Amazon file offers brand and price"):
        read(path, extra_columns=["colour"])


def test_a_2018_file(tmp_path):
    records = [
        {"asin": "A", "title": "Pan", "category": [*POTS, "Safe in the oven.", "Red"], "also_view": ["B"]},
        {"asin": "B", "title": "Map", "category": ["Home", "U.S.", "</span></span>"], "also_buy": ["C"]},
        {"asin": "C", "title": "Mug", "category": [], "also_view": []},
    ]
    corpus = read(write(tmp_path, lines(records, json.dumps)))
    assert corpus.labels == ["Home > Kitchen > Pots & Pans", "Home > U.S."]
    assert edges(corpus) == {("A", "B")}


def test_a_2023_file_has_no_links(tmp_path):
    records = [{"parent_asin": "A", "title": "Mug", "categories": MUGS, "bought_together": None}]
    path = write(tmp_path, lines(records, json.dumps))
    corpus = read(path)
    assert (corpus.ids, corpus.labels, corpus.links) == (["A"], ["Home > Dining > Mugs"], {})
    assert ["2014 or 2018" in note for note in corpus.notes] == [True]
    with pytest.raises(UserError, match=r"no usable product: 1 without a link.*2014 or 2018"):
        read(path, linked_only=True)


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("<b>Caf&eacute;</b>\tmug", "Café mug"),
        ("Fits <3 cups, <Blue>", "Fits <3 cups, <Blue>"),
        ("茶碗", "茶碗"),
        ("half \ud83d", "half ?"),
        ("var aPageStart = (new Date()).getTime();", ""),
        (" -- ", ""),
        pytest.param("a &#" + "9" * 5000 + "; b", "a b", id="endless entity"),
    ],
)
def test_title_cleaning(title, expected):
    assert clean_title(title) == expected


TRAPS = ["'", '"', "\\", "\\'", '\\"', "', '", '": "', "\\x41", "\\u00e9", "\\/", "\n", "\t", "\0", "\x7f"]
TRAPS += ["\xa0", "é", "\u2028", "😀", "None", "true", "'''", "}", "[", "#", "a", " "]
awkward = st.lists(st.sampled_from(TRAPS), max_size=6).map("".join) | st.text(max_size=5)
paths = st.lists(st.lists(awkward, max_size=2), max_size=2)
products = st.fixed_dictionaries(
    {"asin": awkward.map("B".__add__), "description": awkward, "title": awkward, "categories": paths},
    optional={
        "related": st.dictionaries(awkward, st.lists(awkward, max_size=3), max_size=2),
        "price": st.floats(0, 1e30) | st.integers(-5, 10**9),
    },
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(products)
def test_the_fast_path_equals_literal_eval(product):
    for line in (repr(product), ascii(product)):
        expected = ast.literal_eval(line)
        assert json.loads(as_json(line.encode())) == expected
        assert parse(line.encode()) == msgspec.convert(expected, Record)


@pytest.mark.parametrize(
    "rest",
    [
        "'title': u'caf\\xe9'",
        "'title': r'a\\n'",
        "'title': 'one' \"two\"",
        "'title': '''it's \"so\"'''",
        "'title': 'raw\ttab',",
        "'title': '\\ud83d'",
        "'title': None, 'new': True, 'sizes': (1, 2)",
    ],
)
def test_literals_that_are_not_json_in_disguise(rest):
    line = f"{{'asin': 'A', {rest}}}"
    assert parse(line.encode()) == msgspec.convert(ast.literal_eval(line), Record)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        pytest.param(GOOD[:25], "neither complete JSON nor a Python literal", id="cut"),
        pytest.param(b"{'asin': str(1)}", "neither complete JSON nor a Python literal", id="code"),
        pytest.param(b"{'asin': 'A', 'title': 7}", r"got `int` - at `\$.title`", id="type"),
        pytest.param(b'{"title": "Pan", "price": null}', "no `asin`", id="no asin"),
        pytest.param(b"[1, 2]", "Expected `object`", id="list"),
        pytest.param(b"{'asin': 'caf\xe9'}", "not UTF-8", id="latin-1"),
        pytest.param(b"{'asin': 'A', 'x': " + b"[" * 500_000, "nested too deeply", id="deep literal"),
        pytest.param(b'{"asin": "A", "x": ' + b'{"x":' * 500_000, "nested too deeply", id="deep json"),
        pytest.param(b"{'x': " + b"(" * 50_000, "neither", id="deep tuple"),
        pytest.param(b"{'x': " + b"-" * 50_000 + b"1}", "neither", id="deep sign"),
        pytest.param(b"{'asin': '" + b"a" * 2**20 + b"'}", "longer than 1 MiB", id="long"),
        pytest.param(b'{"asin": "\\ud83d"}', "not Unicode text", id="surrogate"),
        pytest.param(b"{'x': " + b"9" * 400 + b"+1j}", "neither", id="overflow"),
        pytest.param(b"{'x': '\\x0" + b"z" * 2**18 + b"'}", "truncated", id="long with a bad escape"),
    ],
)
def test_a_bad_record_is_named_by_file_and_line(tmp_path, line, cause):
    with pytest.raises(UserError, match=rf"meta\.json, line 3: .*{cause}"):
        read(write(tmp_path, GOOD + b"\n" + line + b"\n" + GOOD))


def test_an_endless_line_is_refused_without_being_read(tmp_path):
    path = write(tmp_path, gzip.compress(b'{"asin": "') + gzip.compress(b"a" * 2**22) * 1024)  # 4 GiB
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=r"line 1: .*longer than 8 MiB"):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 2**26
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(b"", "is empty", id="empty"),
        pytest.param(gzip.compress(b"\n"), "is empty", id="empty gzip"),
        pytest.param(gzip.compress(GOOD * 50)[:-20], "truncated or damaged", id="truncated"),
        pytest.param(gzip.compress(GOOD)[:-8] + bytes(8), "truncated or damaged", id="damaged"),
        pytest.param(b"<!DOCTYPE html>\n", "Is this Amazon metadata", id="web page"),
        pytest.param(b"id,text\n1,pan\n", "Is this Amazon metadata", id="csv"),
        pytest.param(b"PK\x03\x04\0\xff\xfe", "Is this Amazon metadata", id="zip"),
        pytest.param(b'{"asin": "A", "reviewText": "Fine"}', "product: 1 without a title", id="reviews"),
    ],
)
def test_the_wrong_kind_of_file(tmp_path, content, message):
    with pytest.raises(UserError, match=rf"meta\.json.*{message}"):
        read(write(tmp_path, content))


def test_wrong_settings(catalogue):
    with pytest.raises(UserError, match=r"dataset\.path is not set"):
        read(None)
    with pytest.raises(UserError, match=r"no file at .*absent\.gz"):
        read(catalogue.with_name("absent.gz"))
    with pytest.raises(UserError, match="relation=also_view is not allowed: choose from also_viewed"):
        read(catalogue, relation="also_view")


def table(name):
    with gzip.open(BEAUTY / name, "rt", encoding="utf-8") as file:
        return [tuple(line.rstrip("\n").split("\t")) for line in file][1:]


@real_data
def test_beauty_equals_its_tables():
    corpus = read(BEAUTY / "meta_Beauty.json.gz", relation=["also_viewed", "bought_together"])
    assert (len(corpus), len(set(corpus.labels)), len(edges(corpus))) == (12_082, 245, 118_988)
    assert list(zip(corpus.ids, corpus.labels, corpus.texts, strict=True)) == table("nodes.tsv.gz")
    for relation, name in [
        ("also_viewed", "edges.tsv.gz"),
        ("bought_together", "edges_bought_together.tsv.gz"),
    ]:
        assert edges(corpus, relation) == {tuple(sorted(row[:2])) for row in table(name)}
    assert corpus.notes[0] == "Dropped 7 of 12,089 records: 7 without a title."


@real_data
@pytest.mark.parametrize("name", ["Books", "Amazon_Instant_Video"])
def test_real_2014_lines_take_the_fast_path(name):
    for line in gzip.decompress((SAMPLES / f"meta_2014_{name}.json.gz").read_bytes()).splitlines():
        assert json.loads(as_json(line)) == ast.literal_eval(line.decode())


@real_data
@pytest.mark.parametrize(
    ("name", "rows", "classes"),
    [
        ("meta_2014_Books.json.gz", 500, 1),
        ("meta_2018_Gift_Cards.json.gz", 399, 2),
        ("meta_2023_Gift_Cards.jsonl.gz", 393, 33),
    ],
)
def test_real_samples(name, rows, classes):
    corpus = read(SAMPLES / name)
    assert (len(corpus), len(set(corpus.labels))) == (rows, classes)


@real_data
def test_real_junk_titles_are_dropped():
    assert "452 with a junk title" in read(SAMPLES / "meta_2018_Magazine_Subscriptions.json.gz").notes[0]
