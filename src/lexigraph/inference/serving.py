"""A saved model as an MLflow pyfunc model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.pyfunc import PythonModel

from lexigraph.core.scores import Scores
from lexigraph.corpus import Relation
from lexigraph.datasets.table_stream import new_rows
from lexigraph.pipeline import Pipeline
from lexigraph.tables.reader import cell_text
from lexigraph.text.tokens import Tokens


class Served(PythonModel):
    """A row has its text and, optionally, `items` and `links`: ids of training rows, or those by relation."""

    def load_context(self, context: Any) -> None:
        self.pipeline = Pipeline.load(Path(context.artifacts["model"]))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        if not len(model_input):
            return pd.DataFrame({"predicted": pd.Series(dtype=object), "confidence": pd.Series(dtype=float)})
        (corpus,) = new_rows(model_input, columns=self.pipeline.columns, batch_rows=len(model_input))
        model_input = model_input.drop(columns=list(corpus.columns), errors="ignore")  # one may be "items"
        links = [cell if isinstance(cell, dict) else {"links": cell} for cell in model_input.get("links", [])]
        relations = {name: _relation(cell.get(name) for cell in links) for name in set().union(*links)}
        corpus.links = {name: relation for name, relation in relations.items() if relation.targets}
        corpus.interactions = _relation(model_input["items"]) if "items" in model_input else None
        decisions = self.pipeline.task.decide(Scores.joined(self.pipeline.new_probabilities(corpus)))
        return pd.DataFrame(decisions).astype({"confidence": float})


def _relation(cells: Iterable[Any]) -> Relation:
    named = Tokens.of(filter(None, map(cell_text, np.atleast_1d(np.array(cell, object)))) for cell in cells)
    return Relation(matrix=named.counts().sign(), targets=named.words)
