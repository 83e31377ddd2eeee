"""Plain text, one text a line. Blank lines count, so that answers line up with the input."""

import codecs
import io
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.tables.fasttext import is_fasttext, text_and_labels
from lexigraph.tables.text_file import ENCODING_HINT, MAX_LINE_CHARACTERS, TextFile, known_encoding, too_long


def file_lines(path: Path, size: int, encoding: str | None = None) -> Iterator[list[str]]:
    """A fastText file gives its texts without their labels."""
    file = TextFile(path, encoding)
    for note in file.notes:
        log.warning(note)
    texts = (text_and_labels(line)[0] for line in file) if is_fasttext(file) else map(str.strip, file)
    while lines := list(islice(texts, size)):
        yield lines


def standard_input_lines(size: int, encoding: str | None = None) -> Iterator[list[str]]:
    """The lines that have arrived so far, at most `size` at a time: it never waits to fill a batch."""
    codec = known_encoding("utf-8" if encoding is None else encoding)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec)(), translate=True)
    unfinished, number = "", 1
    try:
        while arrived := sys.stdin.buffer.read1(1 << 20):  # type: ignore[union-attr]
            *lines, unfinished = (unfinished + decoder.decode(arrived)).split("\n")
            for start in range(0, len(lines), size):
                yield list(map(str.strip, lines[start : start + size]))
            number += len(lines)
            if len(unfinished) > MAX_LINE_CHARACTERS:
                raise too_long("Standard input", number, MAX_LINE_CHARACTERS)
        if last := unfinished + decoder.decode(b"", final=True):
            yield [last.strip()]
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            number += error.object.count(b"\n", 0, error.start)
        problem = f"not valid {codec.removesuffix('-sig')}"
        raise UserError(f"Standard input, line {number}: {problem}. {ENCODING_HINT}.") from None
