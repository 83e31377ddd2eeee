from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from omegaconf import OmegaConf

from lexigraph.core.errors import UserError
from lexigraph.datasets.demo_text import make_word
from lexigraph.parts import build

CONF = Path(__file__).parents[2] / "conf" / "dataset"


def dataset(option="demo", **settings):
    spec = OmegaConf.to_container(OmegaConf.load(CONF / f"{option}.yaml").dataset)
    spec.pop("published", None)
    return build(spec | settings, "dataset")


def homophily(matrix, labels):
    labels, edges = np.array(labels), matrix.tocoo()
    return np.mean(labels[edges.row] == labels[edges.col])


def test_the_default_looks_like_a_catalogue():
    corpus = dataset().read()
    matrix = corpus.links["also_viewed"].matrix
    sizes, degrees = sorted(Counter(corpus.labels).values()), np.diff(matrix.indptr)
    assert (len(corpus), len(sizes), matrix.nnz) == (3000, 30, 60_000)
    assert corpus.synthetic
    assert {label.count(" > ") for label in corpus.labels} == {2}
    assert np.mean([len(text.split()) for text in corpus.texts]) == pytest.approx(10, abs=0.3)
    assert homophily(matrix, corpus.labels) == pytest.approx(0.55, abs=0.04)
    assert sizes[-1] > 8 * sizes[0]
    assert degrees.max() > 8 * np.median(degrees)


@pytest.mark.parametrize(
    ("rows", "classes", "links"),
    [(2, 2, 1), (3, 2, 2), (101, 101, 51), (101, 2, 51), (60, 7, 590), (20_000, 1100, 400_001)],
)
def test_counts_are_exact_and_every_row_is_linked(rows, classes, links):
    corpus = dataset(rows=rows, classes=classes, links=links).read()
    matrix = corpus.links["also_viewed"].matrix
    assert (len(set(corpus.ids)), len(set(corpus.labels)), matrix.nnz) == (rows, classes, 2 * links)
    assert np.diff(matrix.indptr).min() >= 1


@pytest.mark.parametrize("option", ["demo", "demo_queries"])
def test_the_seed_decides_the_data(option):
    first, again, other = (dataset(option, seed=seed).read() for seed in (0, 0, 1))
    assert (first.texts, first.labels) == (again.texts, again.labels)
    one, two = (corpus.interactions or corpus.links["also_viewed"] for corpus in (first, again))
    assert (one.matrix != two.matrix).nnz == 0
    assert first.texts != other.texts


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rows": 10}, "classes=30 is more than dataset.rows=10"),
        ({"links": 5}, "choose from 1500 to 1499500"),
        ({"links": 10**9}, "choose from 1500 to 1499500"),
        ({"classes": 1}, "dataset.classes=1 is not allowed"),
    ],
)
def test_impossible_sizes_are_refused(settings, message):
    with pytest.raises(UserError, match=message):
        dataset(**settings).read()


def test_words_differ_from_each_other_and_from_their_typos():
    assert len({make_word(word) for word in range(20_000)}) == 20_000
    assert all(len({make_word(word, mistake) for mistake in range(4)}) == 4 for word in range(0, 20_000, 7))


def test_queries_are_short_misspelt_and_joined_by_purchases():
    corpus = dataset("demo_queries").read()
    assert (len(corpus), len(set(corpus.labels)), corpus.links, corpus.synthetic) == (3000, 30, {}, True)
    words, correct = " ".join(corpus.texts).split(), set(map(make_word, range(1000)))
    assert len(words) / 3000 == pytest.approx(3.4, abs=0.2)
    assert np.mean([word not in correct for word in words]) == pytest.approx(0.12, abs=0.02)
    bought = corpus.interactions.matrix
    assert bought.shape == (3000, len(corpus.interactions.targets))
    assert bought.sum(axis=1).min() >= 1
    buyers = (bought > 0).sum(axis=0)
    assert buyers.max() > 300
    ordinary = bought[:, buyers < 100]
    assert 0.4 < homophily(ordinary @ ordinary.T, corpus.labels) < 0.8


@pytest.mark.parametrize("name", ["meta.json", "meta.json.gz"])
def test_the_written_file_reads_back_as_the_same_catalogue(tmp_path, name):
    path = tmp_path / "new" / name
    demo = dataset(rows=400, write_to=str(path))
    assert demo.files() == []
    assert list(path.parent.iterdir()) == [path]
    made, read = demo.read(), dataset("home_kitchen", path=str(path), url=None).read()
    assert (read.ids, read.texts, read.labels, read.synthetic) == (made.ids, made.texts, made.labels, True)
    assert (read.links["also_viewed"].matrix != made.links["also_viewed"].matrix).nnz == 0
    assert "without a link" in read.notes[0]


def test_writing_never_replaces_a_file(tmp_path):
    path = tmp_path / "meta.json"
    path.write_text("real data")
    dataset(rows=50, write_to=str(path)).files()
    assert path.read_text() == "real data"
    with pytest.raises(UserError, match="Cannot write"):
        dataset(rows=50, write_to=str(path / "below")).files()
