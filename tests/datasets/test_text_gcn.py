import tarfile
from collections import Counter
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from lexigraph.core.errors import UserError
from lexigraph.parts import build

REPO = Path(__file__).parents[2]
ARCHIVE = REPO.parent / "shared/data/text_gcn/text_gcn.tar.xz"
UNCHECKED = {"labels_sha256": None, "texts_sha256": None}


def read(option, data_dir, **settings):
    spec = OmegaConf.to_container(OmegaConf.load(REPO / f"conf/dataset/{option}.yaml").dataset)
    del spec["published"]
    return build(spec | {"data_dir": str(data_dir), "url": ""} | settings, "dataset").read()


def write(data_dir, labels, texts):
    (data_dir / "text_gcn/data/corpus").mkdir(parents=True)
    (data_dir / "text_gcn/data/R8.txt").write_bytes(labels)
    (data_dir / "text_gcn/data/corpus/R8.txt").write_bytes(texts)
    return data_dir


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_rows_are_read_line_for_line(tmp_path, end):
    labels = b"acq/1\ttraining\tacq\r\nacq/2\t20news-bydate-train\tacq\nearn/1\ttest\tearn"
    corpus = read("r8", write(tmp_path, labels, b"Caf\xe9\x85 a\rb\x0c!\r\n\nlast" + end), **UNCHECKED)
    assert corpus.ids == ["0", "1", "2"]
    assert corpus.texts == ["Café\x85 a\rb\x0c!", "", "last"]
    assert (corpus.labels, corpus.splits) == (["acq", "acq", "earn"], ["train", "train", "test"])


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (b"0\ttrain\ta\n", UNCHECKED, r"data/R8\.txt has 1 lines and .*corpus/R8\.txt has 2"),
        (b"0\ttrain\ta\n1\tdev\tb\n", UNCHECKED, r"R8\.txt, line 2: expected a name, train or test"),
        (b"0 train a\n1\ttest\tb\n", UNCHECKED, r"R8\.txt, line 1: .*separated by tabs"),
        (b"0\ttrain\ta\n1\ttest\tb\n", {}, r"data/R8\.txt is not the published file"),
        (b"0\ttrain\ta\n1\ttest\tb\n", {"labels_sha256": None}, r"corpus/R8\.txt is not the published file"),
    ],
)
def test_bad_files_are_named(tmp_path, labels, settings, message):
    with pytest.raises(UserError, match=message):
        read("r8", write(tmp_path, labels, b"one\ntwo\n"), **settings)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    if not ARCHIVE.exists():
        pytest.skip("needs the public data")
    folder = tmp_path_factory.mktemp("data")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize(
    ("option", "train", "test", "classes"),
    [
        ("mr", 7108, 3554, 2),
        ("r8", 5485, 2189, 8),
        ("r52", 6532, 2568, 52),
        ("ohsumed", 3357, 4043, 23),
        ("20ng", 11_314, 7532, 20),
    ],
)
def test_published_files_pass_their_checksums_and_keep_their_splits(published, option, train, test, classes):
    corpus = read(option, published)
    assert Counter(corpus.splits) == {"train": train, "test": test}
    assert len(set(corpus.labels)) == classes
