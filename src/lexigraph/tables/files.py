"""Finds a user's files, and opens them as bytes, compressed or not."""

import gzip
import lzma
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from lexigraph.core.errors import UserError

_DAMAGED = (gzip.BadGzipFile, zipfile.BadZipFile, EOFError, zlib.error, lzma.LZMAError)


def format_of(path: Path) -> str:
    """The suffix in lower case, looking past `.gz` and into `.zip`."""
    if path.suffix.lower() == ".zip":
        with open_bytes(path) as member:
            return Path(member.name.lower()).suffix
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
    if (path / "_delta_log").exists():
        raise UserError(f"{path} is a Delta table, whose parts include deleted rows. Export it as Parquet.")
    parts = [
        part
        for part in path.rglob("*")
        if part.name.lower().endswith((".parquet", ".parquet.gz"))
        and part.is_file()
        and not any(name.startswith((".", "_")) for name in part.relative_to(path).parts)
    ]
    if not parts:
        raise UserError(f"{path.absolute()} is a folder without Parquet parts. Name a file in it.")
    # Padded, so that part.2 comes before part.10.
    return sorted(parts, key=lambda part: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(part)))


def refuse_inputs(output: Path | None, inputs: Iterable[Path]) -> None:
    if output and output.exists() and any(map(output.samefile, inputs)):
        raise UserError(f"--output {output} is an input file. Choose another name.")


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    try:
        with ExitStack() as opened:
            file: Any = opened.enter_context(path.open("rb"))
            if path.suffix.lower() == ".zip":
                file = opened.enter_context(_only_member(path, file))
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except _DAMAGED:
        kind = "zip" if path.suffix.lower() == ".zip" else "gzip"
        raise UserError(f"{path} is a damaged or incomplete {kind} file. Copy or pack it again.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from None


def _only_member(path: Path, file: IO[bytes]) -> IO[bytes]:
    try:
        archive = zipfile.ZipFile(file)
        # A Mac adds hidden files of its own.
        names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")]
        if len(names) == 1:
            return archive.open(names[0])
    except (RuntimeError, ValueError):
        raise UserError(f"{path} has a password or an unusual packing. Unpack it first.") from None
    raise UserError(f"{path} holds {len(names)} files. Unpack it and name the table.")


@contextmanager
def open_seekable(path: Path) -> Iterator[IO[bytes]]:
    """For formats that need to seek. A compressed file is unpacked to a temporary one."""
    with open_bytes(path) as file:
        if not isinstance(file, gzip.GzipFile | zipfile.ZipExtFile):
            yield file
            return
        with tempfile.TemporaryFile() as unpacked:
            shutil.copyfileobj(file, unpacked)
            unpacked.seek(0)
            yield unpacked
