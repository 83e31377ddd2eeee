"""Files of word vectors, told apart by their first bytes. gensim's own format is a pickle, and is refused."""

import struct
import zlib
from pathlib import Path
from typing import Any

from lexigraph.core.errors import UserError

FASTTEXT_MAGIC = struct.pack("<i", 793712314)
PICKLE_MAGIC = b"\x80"
MAX_LINE_BYTES = 2**20
_UNREADABLE = (OSError, EOFError, ValueError, AssertionError, NotImplementedError, struct.error, zlib.error)


def read_vectors(path: Path) -> Any:
    """gensim's KeyedVectors from word2vec's text or binary format, GloVe's, or fastText's .vec or .bin."""
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors
    from gensim.utils import open as open_compressed

    name = str(path.resolve())  # absolute, so that gensim cannot take it for a URL
    try:
        with open_compressed(name, "rb") as file:
            first, second = file.readline(MAX_LINE_BYTES), file.readline(MAX_LINE_BYTES)
        if first.startswith(PICKLE_MAGIC):
            raise UserError(
                f"{path} is a pickle, which could run code. Export it with gensim's save_word2vec_format."
            )
        if first.startswith(FASTTEXT_MAGIC):
            return load_facebook_vectors(name)
        header = first.split()
        has_header = len(header) == 2 and all(map(bytes.isdigit, header))
        if not has_header and not _numbers_in(first):
            raise ValueError("its first line is neither two counts nor a word and its numbers")
        binary = has_header and _numbers_in(second) != int(header[1])
        stored = KeyedVectors.load_word2vec_format(
            name, binary=binary, no_header=not has_header, unicode_errors="replace"
        )
    except _UNREADABLE as error:
        raise UserError(
            f"Cannot read word vectors from {path}: {str(error)[:100].rstrip('.')}. "
            "Give a whole word2vec, GloVe or fastText file."
        ) from None
    del stored.index_to_key[len(stored.key_to_index) :]  # each repeated word leaves a None at the end
    return stored


def _numbers_in(line: bytes) -> int:
    """How many numbers follow the word, or 0 if anything else does."""
    try:
        return len([float(field) for field in line.split()[1:]])
    except ValueError:
        return 0
