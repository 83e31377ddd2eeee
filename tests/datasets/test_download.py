import gzip
import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from lexigraph.datasets.download import fetch
from lexigraph.errors import UserError
from lexigraph.parts import build

CONF = Path(__file__).parents[2] / "conf" / "dataset"
METADATA = gzip.compress(
    b"{'asin': 'A', 'title': 'Pan', 'categories': [['Home']], 'related': {'also_viewed': ['B']}}\n"
    b"{'asin': 'B', 'title': 'Pot', 'categories': [['Home']]}\n"
    b"{'asin': 'C', 'title': 'Mug', 'categories': [['Home']]}\n"
)
FILES = {
    "/meta": METADATA,
    "/cut": METADATA,
    "/data/R8.txt": b"0\ttrain\tearn\n",
    "/data/corpus/R8.txt": b"profit rose\n",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path not in FILES:
            self.send_error(404)
            return
        body = FILES[self.path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:10] if self.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def dataset(option, data_dir, url, **settings):
    config = OmegaConf.merge(OmegaConf.load(CONF / f"{option}.yaml"), {"data_dir": str(data_dir)})
    spec = OmegaConf.to_container(config.dataset, resolve=True)
    del spec["published"]
    return build(spec | {"url": url} | settings, "dataset")


@pytest.mark.parametrize(
    ("option", "name"), [("home_kitchen", "Home_and_Kitchen"), ("electronics", "Electronics")]
)
def test_amazon_is_downloaded_once_and_quietly(server, tmp_path, capfd, option, name):
    amazon = dataset(option, tmp_path, f"{server.url}/meta", size=len(METADATA))
    path = tmp_path / "amazon2014" / f"meta_{name}.json.gz"
    assert amazon.files() == [path]
    assert amazon.read().ids == ["A", "B"]
    assert (server.asked, list(path.parent.iterdir())) == (["/meta"], [path])
    assert "SHA256" not in capfd.readouterr().err


def test_text_gcn_is_downloaded_once(server, tmp_path):
    labels, texts = (hashlib.sha256(FILES[f"/data/{name}.txt"]).hexdigest() for name in ("R8", "corpus/R8"))
    r8 = dataset("r8", tmp_path, server.url, labels_sha256=labels, texts_sha256=texts)
    assert r8.files() == [tmp_path / "text_gcn/data/R8.txt", tmp_path / "text_gcn/data/corpus/R8.txt"]
    assert r8.read().texts == ["profit rose"]
    assert server.asked == ["/data/R8.txt", "/data/corpus/R8.txt"]


@pytest.mark.parametrize(
    ("name", "checks", "cause"),
    [
        ("absent", {}, "the server answered 404"),
        ("cut", {}, "the connection failed"),
        ("meta", {"size": 5000}, "bytes, not 5,000"),
        ("meta", {"sha256": "0" * 64}, "SHA-256"),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, name, checks, cause):
    url, path = f"{server.url}/{name}", tmp_path / "file.gz"
    with pytest.raises(UserError, match=cause) as error:
        fetch(url, path, **checks)
    assert url in str(error.value)
    assert list(tmp_path.iterdir()) == []


def test_offline_the_error_gives_the_url_and_the_place(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/meta"
        with pytest.raises(UserError) as error:
            dataset("home_kitchen", tmp_path, url).files()
    assert url in str(error.value)
    assert str(error.value).endswith(f"put it at {tmp_path}/amazon2014/meta_Home_and_Kitchen.json.gz")


def test_a_file_that_is_there_is_checked_but_never_replaced(server, tmp_path):
    path = tmp_path / "file.gz"
    path.write_text("mine")
    assert fetch(f"{server.url}/meta", path, size=len(METADATA)) == path
    with pytest.raises(UserError, match=r"file\.gz is not the published file: its SHA-256"):
        fetch(f"{server.url}/meta", path, sha256="0" * 64)
    with pytest.raises(UserError, match="Check data_dir"):
        fetch(f"{server.url}/meta", path / "below")
    assert (path.read_text(), server.asked) == ("mine", [])
