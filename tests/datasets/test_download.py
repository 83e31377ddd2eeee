import gzip
import hashlib
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from lexigraph.core.errors import UserError
from lexigraph.datasets import download
from lexigraph.datasets.download import fetch
from lexigraph.parts import build

CONF = Path(__file__).parents[2] / "conf" / "dataset"
METADATA = gzip.compress(
    b"{'asin': 'A', 'title': 'Pan', 'categories': [['Home']], 'related': {'also_viewed': ['B']}}\n"
    b"{'asin': 'B', 'title': 'Pot', 'categories': [['Home']]}\n"
    b"{'asin': 'C', 'title': 'Mug', 'categories': [['Home']]}\n"
)
FILES = {
    **dict.fromkeys(["/meta", "/cut", "/busy", "/slow", "/encoded"], METADATA),
    "/recompressed": gzip.compress(gzip.decompress(METADATA), compresslevel=0),
    "/short": METADATA[:-9],
    "/damaged": METADATA[:-8] + bytes(8),
    "/page": b"<!DOCTYPE html>\n<p>Sign in</p>",
    "/other": gzip.compress(b"id,text\n"),
    "/empty": b"",
    "/data/R8.txt": b"0\ttrain\tearn\n",
    "/data/corpus/R8.txt": b"profit rose\n",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path not in FILES:
            self.send_error(404)
            return
        if self.path == "/busy" and len(self.server.asked) < 3:
            self.send_error(503)
            return
        if self.path == "/hung":
            self.rfile.read(1)  # until the client gives up
            return
        time.sleep(0.3 if self.path == "/slow" else 0)
        body = FILES[self.path]
        self.send_response(200)
        if self.path == "/encoded":
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:10] if self.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def direct_and_without_pauses(monkeypatch):
    monkeypatch.setattr(download, "RETRY_DELAYS", (0, 0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def dataset(option, data_dir, url, **settings):
    config = OmegaConf.merge(OmegaConf.load(CONF / f"{option}.yaml"), {"data_dir": str(data_dir)})
    spec = OmegaConf.to_container(config.dataset, resolve=True)
    del spec["published"]
    return build(spec | {"url": url} | settings, "dataset")


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"]


@pytest.mark.parametrize(
    ("option", "name"), [("home_kitchen", "Home_and_Kitchen"), ("electronics", "Electronics")]
)
def test_amazon_is_downloaded_once_and_quietly(server, tmp_path, capfd, option, name):
    amazon = dataset(option, tmp_path, f"{server.url}/meta")
    path = tmp_path / "amazon2014" / f"meta_{name}.json.gz"
    assert amazon.files() == [path]
    assert amazon.read().ids == ["A", "B"]
    assert (server.asked, files_in(tmp_path)) == (["/meta"], [path])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("option", ["home_kitchen", "electronics"])
def test_both_hosts_are_listed_for_the_file(option):
    config = OmegaConf.to_container(OmegaConf.load(CONF / f"{option}.yaml").dataset)
    assert len({url.split("/")[2] for url in config["url"]}) == 2
    assert {Path(url).name for url in config["url"]} == {Path(config["path"]).name}


@pytest.mark.parametrize("name", ["/meta", "/recompressed", "/encoded"])
def test_any_whole_gzip_of_metadata_is_kept_as_served(server, tmp_path, name):
    [path] = dataset("home_kitchen", tmp_path, server.url + name).files()
    assert path.read_bytes() == FILES[name]


@pytest.mark.parametrize("first", ["/absent", "/cut", "/short", "/damaged", "/page", "/hung"])
def test_the_second_host_stands_in_for_the_first(server, tmp_path, monkeypatch, first):
    if first == "/hung":
        monkeypatch.setattr(download, "TIMEOUT", 1)
    [path] = dataset("home_kitchen", tmp_path, [server.url + first, f"{server.url}/recompressed"]).files()
    assert (server.asked, path.read_bytes()) == ([first, "/recompressed"], FILES["/recompressed"])


def test_a_busy_host_is_asked_again_and_a_missing_file_is_not(server, tmp_path):
    path = fetch(["no address", f"{server.url}/absent", f"{server.url}/busy"], tmp_path / "file.gz")
    assert (server.asked, path.read_bytes()) == (["/absent", "/busy", "/busy"], METADATA)


def test_parallel_jobs_share_one_download(server, tmp_path):
    def job(_):
        return dataset("home_kitchen", tmp_path, f"{server.url}/slow").read().ids

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(job, range(3))) == [["A", "B"]] * 3
    assert server.asked == ["/slow"]


def test_what_a_killed_job_left_is_not_taken_for_the_file(server, tmp_path):
    (tmp_path / "file.gz.partial").write_bytes(METADATA * 2)
    path = fetch(f"{server.url}/meta", tmp_path / "file.gz")
    assert (files_in(tmp_path), path.read_bytes()) == ([path], METADATA)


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
        ("short", {}, "not a whole gzip file"),
        ("damaged", {}, "not a whole gzip file"),
        ("page", {}, "not Amazon metadata"),
        ("other", {}, "not Amazon metadata"),
        ("empty", {}, "not Amazon metadata"),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, name, checks, cause):
    url = f"{server.url}/{name}"
    with pytest.raises(UserError, match=cause) as error:
        dataset("home_kitchen", tmp_path, url, **checks).files()
    assert url in str(error.value)
    assert files_in(tmp_path) == []


def test_a_download_with_another_checksum_is_refused(server, tmp_path):
    with pytest.raises(UserError, match=r"Could not download .*SHA-256"):
        dataset("r8", tmp_path, [f"{server.url}/absent", server.url]).files()
    assert (server.asked[:2], files_in(tmp_path)) == (["/absent/data/R8.txt", "/data/R8.txt"], [])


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
    assert fetch(f"{server.url}/meta", path, check=lambda _: "refused") == path
    with pytest.raises(UserError, match=r"file\.gz is not the published file: its SHA-256"):
        fetch(f"{server.url}/meta", path, sha256="0" * 64)
    with pytest.raises(UserError, match="Check data_dir"):
        fetch(f"{server.url}/meta", path / "below")
    assert (path.read_text(), server.asked) == ("mine", [])
