"""Opens a user's file, gzipped or not, as bytes or as text."""

import codecs
import gzip
import io
import math
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from lexigraph.errors import UserError

_ENCODINGS = ["utf_16", "utf_8", "cp1252"]
_SAMPLE_BYTES = 4 << 20


def format_of(path: Path) -> str:
    """The suffix in lower case, looking past `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def existing_file(path: str | Path) -> Path:
    path = Path(path).expanduser()
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "does not exist"
        raise UserError(f"{path.absolute()} {cause}. Check the path.")
    return path


def files_of(path: str | Path) -> list[Path]:
    """The files that hold a table: the file itself, or the Parquet parts in a folder."""
    path = Path(path).expanduser()
    if not path.is_dir():
        return [existing_file(path)]
    parts = [
        part
        for part in sorted(path.rglob("*"))
        if part.is_file()
        and format_of(part) == ".parquet"
        and not any(name.startswith((".", "_")) for name in part.relative_to(path).parts)
    ]
    if not parts:
        raise UserError(f"{path.absolute()} is a folder without Parquet parts. Name a file in it.")
    return parts


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{path} is a damaged or incomplete gzip file. Copy or pack it again.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from None


@contextmanager
def open_seekable(path: Path) -> Iterator[IO[bytes]]:
    """For formats that are read from their end, which a gzip stream cannot offer."""
    with open_bytes(path) as file:
        if not isinstance(file, gzip.GzipFile):
            yield file
            return
        with tempfile.TemporaryFile() as unpacked:
            shutil.copyfileobj(file, unpacked)
            unpacked.seek(0)
            yield unpacked


def known_encoding(name: str) -> str:
    """The codec that reads `name`. For UTF-8 it drops a byte-order mark."""
    try:
        io.TextIOWrapper(io.BytesIO(), name)  # unlike codecs.lookup, this refuses base64 and its like
    except (LookupError, ValueError):
        raise UserError(f"Unknown encoding {name!r}. Name one such as utf-8, cp1252 or shift_jis.") from None
    codec = codecs.lookup(name).name
    return "utf-8-sig" if codec == "utf-8" else codec


def encoding_of(path: Path, given: str | None) -> str:
    if given is not None:
        return known_encoding(given)
    from charset_normalizer import from_bytes

    with open_bytes(path) as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:  # end at a line break and an even length, so no character is cut
        end = next((end for end in map(sample.rfind, [b"\n\0", b"\n", b"\r"]) if end > 0), len(sample))
        sample = sample[: (end + 1) // 2 * 2]
    # Not `best()`, which can prefer cp1252 for short, valid UTF-8.
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or b"\0" in sample[:2] or (match.encoding == "cp1252" and match.chaos > 0.2):
        raise UserError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def encoding_notes(path: Path, encoding: str) -> list[str]:
    """Other legacy encodings can pass for this one, so it is never assumed in silence."""
    return [f"{path}: read as Windows-1252. If it is not, save it as UTF-8."] if encoding == "cp1252" else []


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    with open_bytes(path) as file, decoding(str(path)):
        yield io.TextIOWrapper(file, encoding, newline="")


@contextmanager
def decoding(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 30, 0) : error.end + 10].decode(errors="replace")
        raise UserError(f"{name} is not valid {error.encoding} near {near!r}. Save it as UTF-8.") from None
