"""A saved model as an MLflow pyfunc model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.pyfunc import PythonModel
from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema

from lexigraph.core.console import log
from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus, Relation
from lexigraph.datasets.table_stream import new_rows
from lexigraph.inference.answers import Answerer
from lexigraph.ops.blocks import in_blocks
from lexigraph.pipeline import Pipeline
from lexigraph.tables.reader import cell_text
from lexigraph.text.tokens import Tokens

# MLflow gives every parameter a default, so a target of -1 stands for none.
PARAMETERS = {"top": ("long", 1), "target_accuracy": ("double", -1.0), "explain": ("boolean", False)}


def signature(text_columns: list[str], extra_columns: list[str]) -> ModelSignature:
    texts = [ColSpec("string", name) for name in text_columns]
    extras = [ColSpec(AnyType(), name) for name in extra_columns]  # text, a number or null
    # Lists, but MLflow's Array refuses a request in which only some rows have one.
    lists = [
        ColSpec(AnyType(), name, False)
        for name in ("links", "items")
        if name not in text_columns + extra_columns
    ]
    answer = [ColSpec("string", "predicted"), ColSpec("double", "confidence")]
    parameters = [ParamSpec(name, kind, default) for name, (kind, default) in PARAMETERS.items()]
    return ModelSignature(Schema([*texts, *extras, *lists]), Schema([*answer]), ParamSchema(parameters))


class Served(PythonModel):
    """A row has its text and, optionally, `items` and `links`: ids of training rows, or those by relation."""

    def load_context(self, context: Any) -> None:
        self.pipeline = Pipeline.load(Path(context.artifacts["model"]))

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        options = dict(params or {})
        try:
            target = options.pop("target_accuracy", -1)
            answerer = Answerer(self.pipeline, target_accuracy=None if target == -1 else target, **options)
        except UserError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        corpus = self._corpus(model_input) if len(model_input) else Corpus(ids=[], texts=[])
        table = answerer.table(map(corpus.take, in_blocks(np.arange(len(corpus)), answerer.batch_rows)))
        for note in answerer.notes():
            log.warning("%s", note)
        table = table.astype(dict.fromkeys(table.select_dtypes("float32"), float))
        if "ancestor_confidence" in table:  # JSON has no NaN
            column = table["ancestor_confidence"]
            table["ancestor_confidence"] = column.astype(object).where(column.notna(), None)
        return table

    def _corpus(self, table: pd.DataFrame) -> Corpus:
        (corpus,) = new_rows(table, columns=self.pipeline.columns, batch_rows=len(table))
        table = table.drop(columns=list(corpus.columns), errors="ignore")  # one may be "items"
        links = [cell if isinstance(cell, dict) else {"links": cell} for cell in table.get("links", [])]
        relations = {name: _relation(cell.get(name) for cell in links) for name in set().union(*links)}
        corpus.links = {name: relation for name, relation in relations.items() if relation.targets}
        corpus.interactions = _relation(table["items"]) if "items" in table else None
        return corpus


def _relation(cells: Iterable[Any]) -> Relation:
    named = Tokens.of(filter(None, map(cell_text, np.atleast_1d(np.array(cell, object)))) for cell in cells)
    return Relation(matrix=named.counts().sign(), targets=named.words)
