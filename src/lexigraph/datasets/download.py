"""Fetches a published file once, from the first host that gives a valid copy."""

import hashlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

from lexigraph.core.console import log, progress
from lexigraph.core.errors import UserError

Check = Callable[[Path], str | None]  # what is wrong with a file, if anything

RETRY_DELAYS = (0, 2, 8)  # seconds before each round of the hosts
TIMEOUT = 30  # seconds after which a host counts as down
_RETRYABLE = (408, 429)  # the only statuses below 500 that are worth a retry


class _DownloadError(Exception):
    def __init__(self, cause: str, *, permanent: bool = False) -> None:
        super().__init__(cause)
        self.permanent = permanent


def fetch(
    urls: str | Sequence[str], path: Path, *, check: Check | None = None, sha256: str | None = None
) -> Path:
    """`path`, downloaded unless it is there. `check` judges a download; `sha256` any copy."""

    def problem(file: Path) -> str | None:
        return _mismatch(file, sha256) or (check(file) if check else None)

    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            # Parallel jobs wait here for the first of them.
            with FileLock(path.with_name(f".{path.name}.lock")):
                if not path.exists():
                    _download([urls] if isinstance(urls, str) else urls, path, problem)
        elif cause := _mismatch(path, sha256):
            raise UserError(f"{path} is not the published file: {cause}. Delete it to download it again.")
    except OSError as error:
        raise UserError(f"Cannot use {path}: {error.strerror}. Check data_dir.") from None
    return path


def _mismatch(path: Path, sha256: str | None) -> str | None:
    if not sha256:
        return None
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    return None if found == sha256 else f"its SHA-256 checksum is {found[:12]}..., not {sha256[:12]}..."


def _download(urls: Sequence[str], path: Path, problem: Check) -> None:
    partial = path.with_name(f"{path.name}.partial")  # a fixed name, so killed jobs leave only one
    failures: dict[str, _DownloadError] = {}
    for delay in RETRY_DELAYS:
        remaining = [url for url in urls if not (url in failures and failures[url].permanent)]
        time.sleep(delay if remaining else 0)
        for url in remaining:
            log.info("Downloading %s", url)
            try:
                _copy(url, partial)
                if cause := problem(partial):
                    raise _DownloadError(cause)
                partial.replace(path)
                return
            except _DownloadError as failure:
                failures[url] = failure
                log.info("That failed: %s.", failure)
            finally:
                partial.unlink(missing_ok=True)
    tried = " or ".join(f"{url} ({failure})" for url, failure in failures.items())
    raise UserError(f"Could not download {tried}. Fetch it yourself and put it at {path.absolute()}")


def _copy(url: str, path: Path) -> None:
    import requests
    import urllib3

    try:
        with requests.get(
            url, headers={"Accept-Encoding": "identity"}, stream=True, timeout=TIMEOUT
        ) as response:
            if not response.ok:
                status = response.status_code
                raise _DownloadError(
                    f"the server answered {status}", permanent=status < 500 and status not in _RETRYABLE
                )
            _write(response.raw, path)
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        if isinstance(error, ValueError):
            raise _DownloadError("it is not an http or https address", permanent=True) from None
        raise _DownloadError(f"the connection failed: {type(error).__name__}") from None


def _write(body: Any, path: Path) -> None:
    """The bytes as stored: some servers send a .gz file with Content-Encoding: gzip."""
    with (
        path.open("wb") as file,
        progress(None, path.stem, total=body.length_remaining, unit="B", unit_scale=True) as bar,
    ):
        for chunk in body.stream(1 << 16, decode_content=False):
            bar.update(file.write(chunk))
