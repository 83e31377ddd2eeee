"""A corpus's extra columns, each with its fitted encoder."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

from lexigraph.columns.cells import GAPS
from lexigraph.columns.encoders import ColumnEncoder
from lexigraph.columns.kinds import encoder_for
from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus
from lexigraph.parts import Part, fitted
from lexigraph.tables.reader import quoted


class Extras(Part, kind="column/extras"):
    encoders: dict[str, ColumnEncoder] = fitted(default_factory=dict)  # of the columns in use

    @property
    def kinds(self) -> dict[str, str | None]:
        return {name: encoder.name for name, encoder in self.encoders.items()}

    def fit(self, corpus: Corpus, kinds: Mapping[str, str | None], announce: bool) -> dict[str, csr_array]:
        """A block for each column that gives any features. A kind that `kinds` lacks is inferred."""
        self.encoders, blocks = {}, {}
        for name, cells in corpus.columns.items():
            encoder = encoder_for(name, cells, kinds.get(name))
            example = next((cell for cell in cells if cell not in GAPS), None)
            if example is None:
                log.warning("  Left out the column %r: it is empty.", name)
            elif (block := encoder.fit(cells)).nnz:
                self.encoders[name], blocks[name] = encoder, block
            else:
                log.warning(
                    "  Left out the column %r: as a %s, cells such as %s give nothing to learn from. "
                    "Set another kind in dataset.extra_columns.",
                    *(name, encoder.name, quoted(example)),
                )
        if blocks and announce:
            described = (
                f"{name} ({self.kinds[name]}, in {np.mean(np.diff(block.indptr) > 0):.0%} of rows)"
                for name, block in blocks.items()
            )
            log.info("  Extra columns: %s", ", ".join(described))
        return blocks

    def transform(self, corpus: Corpus) -> dict[str, csr_array]:
        for name in self.encoders:
            if name not in corpus.columns:
                raise UserError(f"The rows have no column {name!r}, which the model reads. It may be empty.")
        return {name: encoder.transform(corpus.columns[name]) for name, encoder in self.encoders.items()}
