"""What every dataset provides."""

from pathlib import Path

from lexigraph.corpus import Corpus
from lexigraph.datasets.table_columns import Columns
from lexigraph.parts import Part


class Dataset(Part):
    def files(self) -> list[Path]:
        """Every file that `read` opens, downloaded if need be and known to exist.

        It runs before any slow import, and the files' content keys the cached corpus.
        """
        return []

    def read(self) -> Corpus:
        raise NotImplementedError

    def columns(self) -> Columns:
        """Where a model trained on this dataset looks for text and ids in a table of new rows."""
        return Columns()
