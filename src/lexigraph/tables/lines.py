"""Plain text, one text a line. Blank lines count, so that answers line up with the input."""

import codecs
import io
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lexigraph.console import log
from lexigraph.tables.files import decoding, encoding_notes, encoding_of, known_encoding, open_text


def file_lines(path: Path, size: int, encoding: str | None = None) -> Iterator[list[str]]:
    encoding = encoding_of(path, encoding)
    for note in encoding_notes(path, encoding):
        log.warning(note)
    with open_text(path, encoding) as file:
        while lines := list(map(str.strip, islice(file, size))):
            yield lines


def standard_input_lines(size: int, encoding: str | None = None) -> Iterator[list[str]]:
    """The lines that have arrived so far, at most `size` at a time: it never waits to fill a batch."""
    codec = known_encoding(encoding or "utf-8")
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec)(), translate=True)
    unfinished = ""
    with decoding("Standard input"):
        while arrived := sys.stdin.buffer.read1(1 << 20):  # type: ignore[union-attr]
            *lines, unfinished = (unfinished + decoder.decode(arrived)).split("\n")
            for start in range(0, len(lines), size):
                yield list(map(str.strip, lines[start : start + size]))
        if last := unfinished + decoder.decode(b"", final=True):
            yield [last.strip()]
