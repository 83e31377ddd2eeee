"""The lines of an Amazon metadata file, as checked records.

The 2018 and 2023 releases hold JSON. The 2014 release holds Python literals, which are rewritten as JSON
because that parses many times faster; the rare line that cannot be goes to `ast.literal_eval`.
"""

import ast
import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from lexigraph.core.console import progress
from lexigraph.core.errors import UserError

MIB = 1 << 20
MAX_LINE_BYTES = 8 * MIB
MAX_LITERAL_BYTES = MIB
LONGEST_FALLBACK = MIB // 8  # Python's own parser can take minutes over a megabyte


class Record(msgspec.Struct, gc=False):
    """The keys that matter, of all three releases. Any may be missing."""

    asin: str | None = None
    parent_asin: str | None = None  # 2023
    title: str | None = None
    categories: tuple[tuple[str, ...] | str, ...] | None = None  # 2014: several paths; 2023: one
    category: tuple[str, ...] | None = None  # 2018
    related: dict[str, list[str]] | None = None  # 2014
    also_view: list[str] | None = None  # 2018
    also_buy: list[str] | None = None  # 2018

    def __post_init__(self) -> None:
        if not (asin := self.asin or self.parent_asin):
            raise ValueError("it has no `asin`")
        if not asin.isascii() and _SURROGATE.search(asin):
            raise ValueError("its `asin` is not Unicode text")


class FullRecord(Record):
    """With the keys of the extra columns, whose types vary. They are decoded only if they are asked for."""

    brand: Any = None
    store: Any = None  # 2023's brand
    price: Any = None


_DECODERS = {shape: msgspec.json.Decoder(shape) for shape in (Record, FullRecord)}
_SURROGATE = re.compile("[\ud800-\udfff]")  # lone surrogates cannot be written as UTF-8
_STRING = re.compile(rb"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\"""")


def as_json(literal: bytes) -> bytes:
    """A Python literal with its strings quoted as in JSON.

    Up to the first double quote or backslash, swapping the quotes is enough. Only the string that holds
    that character is looked at closely, so long lists of ids cost next to nothing.
    """
    pieces: list[bytes] = []
    done = 0
    marked = literal.replace(b"\\", b'"')  # so that one search finds either
    while (start := marked.find(b'"', done)) >= 0:
        if literal.count(b"'", done, start) % 2:
            start = literal.rfind(b"'", done, start)
        string = _STRING.match(literal, start)
        if not string:
            raise ValueError("a string is not closed")
        pieces += literal[done:start].replace(b"'", b'"'), _json_string(string[0])
        done = string.end()
    pieces.append(literal[done:].replace(b"'", b'"'))
    return b"".join(pieces)


def _json_string(string: bytes) -> bytes:
    body = string[1:-1].replace(b"\\'", b"'")
    if b"\\" in body:
        return msgspec.json.encode(ast.literal_eval(string.decode()))
    return b'"%b"' % body.replace(b'"', b'\\"')


def parse(line: bytes, shape: type[Record] = Record) -> Record:
    """One line of any release, or an error that gives the cause."""
    is_json = line.startswith(b'{"')
    longest = MAX_LINE_BYTES if is_json else MAX_LITERAL_BYTES
    if len(line) > longest:
        raise ValueError(f"it is longer than {longest // MIB} MiB")
    try:
        return _DECODERS[shape].decode(line if is_json else as_json(line))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except (ValueError, SyntaxError, msgspec.DecodeError) as error:
        if len(line) > LONGEST_FALLBACK or (is_json and isinstance(error, msgspec.ValidationError)):
            raise ValueError(str(error)) from None
    try:
        return msgspec.convert(ast.literal_eval(line.decode("utf-8-sig")), shape)
    except msgspec.ValidationError:
        raise
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text") from None
    except (ValueError, SyntaxError, TypeError, OverflowError, MemoryError, RecursionError):
        raise ValueError("it is neither complete JSON nor a Python literal") from None


def read_records(path: Path, shape: type[Record] = Record) -> Generator[Record, None, None]:
    """The records of a plain or gzipped file, one at a time."""
    found = False
    for number, line in enumerate(_lines(path), 1):
        if line.isspace():
            continue
        try:
            yield parse(line, shape)
        except (ValueError, msgspec.DecodeError) as error:
            hint = "Mend or remove that line." if found else "Is this Amazon metadata, one product a line?"
            raise UserError(f"{path}, line {number}: not a product record: {error}. {hint}") from None
        found = True
    if not found:
        raise UserError(f"{path} is empty. Download it again.")


def check_download(path: Path) -> str | None:
    """Why this is not a whole metadata file. Hosts serve different bytes, so no size or checksum can tell."""
    try:
        deque(_lines(path), maxlen=0)  # gzip's own checksum is at the end
    except UserError:
        return "it is not a whole gzip file"
    try:
        with closing(read_records(path)) as records:
            next(records)
    except UserError:
        return "it is not Amazon metadata"
    return None


def _lines(path: Path) -> Iterator[bytes]:
    """Lines, cut just past the length limit, which bounds the memory."""
    try:
        with (
            path.open("rb") as file,
            progress(None, f"Reading {path.name}", unit="B", unit_scale=True) as bar,
        ):
            bar.total = path.stat().st_size
            gzipped = file.peek(2).startswith(b"\x1f\x8b")
            # GzipFile's own readline is a Python function; the buffer's is not.
            stream = io.BufferedReader(gzip.GzipFile(fileobj=file), 1 << 16) if gzipped else file
            for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES + 1), b"")):
                if number % 4096 == 0:
                    bar.update(file.tell() - bar.n)
                yield line
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise UserError(f"{path} is truncated or damaged. Delete it and download it again.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check dataset.path.") from None
