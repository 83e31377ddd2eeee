"""fastText's training format: a text a line, with words such as `__label__pans` for its labels."""

import re
from collections.abc import Iterator
from itertools import islice

from lexigraph.tables.reader import RawBlock, Reader
from lexigraph.tables.text_file import TextFile

_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")


def is_fasttext(file: TextFile) -> bool:
    return bool(_LABEL.search(next(filter(str.strip, file), "")))


def text_and_labels(line: str) -> tuple[str, list[str]]:
    pieces = _LABEL.split(line)
    return "".join(pieces[::2]).strip(), pieces[1::2]


class FastTextReader(Reader):
    def __init__(self, file: TextFile) -> None:
        self.name = str(file.path)
        self.header = ["text", "label"]
        self.notes = file.notes
        self._file = file
        if any(len(_LABEL.findall(line)) > 1 for line in file):
            self.label_separator = "|"

    def _raw_blocks(self, places: list[int], size: int) -> Iterator[RawBlock]:
        lines = ((row, text_and_labels(line)) for row, line in enumerate(self._file, 1) if line.strip())
        while block := dict(islice(lines, size)):
            texts, labels = zip(*block.values(), strict=True)
            columns = texts, labels if self.label_separator else list(map("".join, labels))
            yield list(block), [columns[place] for place in places]
