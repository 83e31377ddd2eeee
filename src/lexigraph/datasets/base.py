"""What every dataset provides."""

from pathlib import Path

from lexigraph.corpus import Corpus
from lexigraph.parts import Part


class Dataset(Part):
    def files(self) -> list[Path]:
        """Every file that `read` opens, downloaded if need be and known to exist.

        It runs before any slow import, and the files' content keys the cached corpus.
        """
        return []

    def read(self) -> Corpus:
        raise NotImplementedError
