"""A saved model as an MLflow pyfunc model. MLflow copies this file into each logged model, and runs it."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from lexigraph.corpus import Corpus, Relation
from lexigraph.pipeline import Pipeline
from lexigraph.tables.reader import cell_text
from lexigraph.text.tokens import Tokens


class Served(PythonModel):
    """A row has its text and, optionally, `links` (ids of training rows) and `items`."""

    def load_context(self, context: Any) -> None:
        self.pipeline = Pipeline.load(Path(context.artifacts["model"]))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        texts = model_input[self.pipeline.columns.text_columns].fillna("").to_numpy().tolist()
        corpus = Corpus(
            ids=[str(row) for row in range(len(texts))],
            texts=[" ".join(filter(None, cells)) for cells in texts],
            links={"links": _relation(model_input, "links")},
            interactions=_relation(model_input, "items"),
        )
        decisions = self.pipeline.task.decide(self.pipeline.predict_proba(corpus))
        return pd.DataFrame(decisions).astype({"confidence": float})


def _relation(table: pd.DataFrame, column: str) -> Relation:
    cells = table.get(column, [None] * len(table))
    named = Tokens.of(filter(None, map(cell_text, np.atleast_1d(np.array(cell, object)))) for cell in cells)
    return Relation(matrix=named.counts().sign(), targets=named.words)


set_model(Served())
