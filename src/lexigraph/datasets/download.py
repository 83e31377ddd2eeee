"""Fetches a published file once, and checks it."""

import hashlib
import logging
from pathlib import Path

from lexigraph.console import log, progress
from lexigraph.errors import UserError


def fetch(url: str, path: Path, *, size: int | None = None, sha256: str | None = None) -> Path:
    """`path`, downloaded from `url` unless it is there. `size` checks a download; `sha256` either."""
    try:
        if not path.exists():
            _download(url, path, size, sha256)
        elif cause := _mismatch(path, None, sha256):
            raise UserError(f"{path} is not the published file: {cause}. Delete it to download it again.")
    except OSError as error:
        raise UserError(f"Cannot use {path}: {error.strerror}. Check data_dir.") from None
    return path


def _mismatch(path: Path, size: int | None, sha256: str | None) -> str | None:
    if size is not None and path.stat().st_size != size:
        return f"it has {path.stat().st_size:,} bytes, not {size:,}"
    if sha256:
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != sha256:
            return f"its SHA-256 checksum is {found[:12]}..., not {sha256[:12]}..."
    return None


def _download(url: str, path: Path, size: int | None, sha256: str | None) -> None:
    import pooch
    from requests import RequestException

    def failure(cause: str) -> UserError:
        return UserError(
            f"Could not download {url}: {cause}. Fetch it yourself and put it at {path.absolute()}"
        )

    def download_and_check(url: str, partial: str, _: object) -> None:
        # Pooch moves `partial` into place only if this returns, and deletes it otherwise.
        with progress(None, path.name, total=size or 1, unit="B", unit_scale=True) as bar:
            as_stored = {"Accept-Encoding": "identity"}
            pooch.HTTPDownloader(bar, chunk_size=1 << 16, headers=as_stored)(url, partial, None)
        if cause := _mismatch(Path(partial), size, sha256):
            raise failure(cause)

    log.info("Downloading %s", url)
    pooch.get_logger().setLevel(logging.WARNING)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        pooch.retrieve(url, None, path.name, path.parent, downloader=download_and_check)
    except RequestException as error:
        if error.response is not None:
            raise failure(f"the server answered {error.response.status_code}") from None
        raise failure(f"the connection failed ({type(error).__name__})") from None
