"""MR, R8, R52, Ohsumed and 20NG, as published with TextGCN (Yao, Mao and Luo, 2019)."""

from pathlib import Path
from typing import Annotated

import msgspec

from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus
from lexigraph.datasets.base import Dataset
from lexigraph.datasets.download import fetch

SPLITS = {
    "train": "train",
    "training": "train",
    "20news-bydate-train": "train",
    "test": "test",
    "20news-bydate-test": "test",
}


class TextGcnFiles(Dataset, kind="dataset/text_gcn"):
    """Two files, line for line: one of name, split and label, and one of texts."""

    stem: str
    data_dir: str
    url: str | Annotated[list[str], msgspec.Meta(min_length=1)]
    labels_sha256: str | None
    texts_sha256: str | None

    def files(self) -> list[Path]:
        folder = Path(self.data_dir).expanduser() / "text_gcn"
        checksums = {
            f"data/{self.stem}.txt": self.labels_sha256,
            f"data/corpus/{self.stem}.txt": self.texts_sha256,
        }
        hosts = [self.url] if isinstance(self.url, str) else self.url
        return [
            fetch([f"{host.rstrip('/')}/{name}" for host in hosts], folder / name, sha256=checksum)
            for name, checksum in checksums.items()
        ]

    def read(self) -> Corpus:
        label_file, text_file = self.files()
        rows, texts = _lines(label_file), _lines(text_file)
        if len(rows) != len(texts) or not rows:
            raise UserError(
                f"{label_file} has {len(rows):,} lines and {text_file} has {len(texts):,}, "
                "but each needs one for every document. Delete both to download them again."
            )
        splits, labels = [], []
        for number, row in enumerate(rows, 1):
            match row.split("\t"):
                case [_, split, label] if split in SPLITS:
                    splits.append(SPLITS[split])
                    labels.append(label)
                case _:
                    raise UserError(
                        f"{label_file}, line {number}: expected a name, train or test, and a label, "
                        f"separated by tabs, but found {row[:60]!r}. Mend that line."
                    )
        # The published names can contain the label, so rows go by number.
        return Corpus(ids=list(map(str, range(len(rows)))), texts=texts, labels=labels, splits=splits)


def _lines(path: Path) -> list[str]:
    # Only \n ends a line: texts hold carriage returns and other characters that `splitlines` cuts at.
    with path.open(encoding="latin-1", newline="\n") as file:
        return [line.rstrip("\r\n") for line in file]
