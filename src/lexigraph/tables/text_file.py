"""A user's file as lines of text."""

import codecs
import io
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, filterfalse, zip_longest
from pathlib import Path

from lexigraph.core.errors import UserError
from lexigraph.tables.files import open_bytes

MAX_LINE_CHARACTERS = 20_000_000

ENCODING_HINT = "Save it as UTF-8, or name its encoding with dataset.encoding or --encoding"

_SAMPLE_BYTES = 4 << 20
_CHUNK_CHARACTERS = 1 << 15
# What spreadsheets save. With all of its encodings to choose from, chardet errs on short files.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-32", "mac-roman", "koi8-r", "cp874"),
    *(f"cp{page}" for page in range(1250, 1258)),
    *("cp932", "euc_jis_2004", "cp949", "gb18030", "big5hkscs"),
]


def known_encoding(name: str) -> str:
    """The codec that reads `name`. For UTF-8 it drops a byte-order mark."""
    try:
        "a".encode(name).decode(name, "replace")  # unlike codecs.lookup, this refuses base64 and its like
    except (LookupError, ValueError):
        raise UserError(f"Unknown encoding {name!r}. Name one such as utf-8, cp1252 or shift_jis.") from None
    codec = codecs.lookup(name).name
    return "utf-8-sig" if codec == "utf-8" else codec


def too_long(name: str, line: int, limit: int) -> UserError:
    return UserError(f"{name}, line {line}: over {limit:,} characters long. Write one row a line.")


class TextFile:
    """Iterates over the lines, with their endings, as often as asked. None guesses the encoding."""

    def __init__(self, path: Path, encoding: str | None, line_limit: int = MAX_LINE_CHARACTERS) -> None:
        self.path = path
        self._line_limit = line_limit
        self.encoding = known_encoding(_guess_encoding(path) if encoding is None else encoding)
        self.notes: list[str] = []
        if "\0" in next(self.chunks(), "")[:4]:
            raise UserError(f"{path} is not text in a known encoding. {ENCODING_HINT}.")
        if encoding is None and self.encoding != "utf-8-sig":
            self.notes = [
                f"{path}: read as {self.encoding}. If it is not, set dataset.encoding or --encoding."
            ]
            if not self.encoding.startswith("utf"):
                self._refuse_utf_8_lines()

    def __iter__(self) -> Iterator[str]:
        return self._lines(self.encoding)

    def chunks(self) -> Iterator[str]:
        """The text, in pieces that end where a line does."""
        return self._chunks(self.encoding, "strict")

    def _lines(self, encoding: str, errors: str = "strict") -> Iterator[str]:
        return chain.from_iterable(map(_split_lines, self._chunks(encoding, errors)))

    def _chunks(self, encoding: str, errors: str) -> Iterator[str]:
        with open_bytes(self.path) as binary, closing(io.TextIOWrapper(binary, encoding, errors, "")) as file:
            try:
                while chunk := file.read(_CHUNK_CHARACTERS):
                    rest = file.readline(self._line_limit)
                    if len(rest) == self._line_limit:
                        del rest  # so as not to hold it twice
                        raise too_long(str(self.path), self._long_line(file), self._line_limit)
                    yield chunk + rest
            except UnicodeError:
                if errors != "strict":  # UTF-16 without its byte-order mark
                    raise UserError(f"{self.path} is not {encoding}. {ENCODING_HINT}.") from None
                raise self._undecodable() from None

    def _long_line(self, file: io.TextIOWrapper) -> int:
        file.seek(0)
        lengths = iter(lambda: len(file.readline(self._line_limit)), self._line_limit)
        return 1 + sum(1 for _ in lengths)

    def _undecodable(self) -> UserError:
        """The decoder reads ahead, so its error cannot tell the line."""
        marked, dropped = (self._lines(self.encoding, errors) for errors in ("replace", "ignore"))
        pairs = enumerate(zip_longest(marked, dropped), 1)
        number, line = next((number, line) for number, (line, other) in pairs if line != other)
        near = line[max(line.find("\ufffd") - 30, 0) :][:60].strip()
        encoding = self.encoding.removesuffix("-sig")
        return UserError(f"{self.path}, line {number}: not valid {encoding} near {near!r}. {ENCODING_HINT}.")

    def _refuse_utf_8_lines(self) -> None:
        """Files joined from two sources have no one encoding, and either would garble some rows."""
        first: dict[bool, int] = {}
        utf_8_lines = other_lines = 0
        western = False
        for number, line in enumerate(self._lines("utf-8", "surrogateescape"), 1):
            if not line.isascii():
                valid = _encodable(line, "utf-8")
                first.setdefault(valid, number)
                utf_8_lines, other_lines = utf_8_lines + valid, other_lines + (not valid)
                western = western or (valid and _encodable(line, "cp1252"))
        # A rare line is valid UTF-8 by chance, but then has no Western letters.
        if other_lines and (western or utf_8_lines > other_lines / 100):
            raise UserError(
                f"{self.path} mixes encodings: line {first[True]} is UTF-8 and line {first[False]} is not. "
                "Save its parts as UTF-8 before joining them."
            )


def _guess_encoding(path: Path) -> str:
    with open_bytes(path) as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rstrip(bytes(range(128, 256)))  # it may end inside a character
    if sample.isascii():
        return "utf-8"
    import chardet

    # A few ASCII lines hint at the language. Thousands would outweigh the non-ASCII ones.
    lines = sample.splitlines(keepends=True)
    sample = b"".join([*lines[:4], *filterfalse(bytes.isascii, lines[4:])])
    return (
        chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    )


def _split_lines(text: str) -> Iterator[str]:
    """Not `str.splitlines`, which also splits at form feeds and Unicode's separators."""
    return io.StringIO(text, newline="")


def _encodable(text: str, encoding: str) -> bool:
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return False
    return True
