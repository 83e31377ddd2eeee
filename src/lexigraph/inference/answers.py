"""What `lexigraph predict`, `Classifier` and the served model all give for new rows."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from lexigraph.core.errors import UserError
from lexigraph.corpus import Corpus
from lexigraph.inference.drift import Drift
from lexigraph.inference.explain import explanations
from lexigraph.inference.review import Review
from lexigraph.pipeline import NEW_ROWS_PER_BLOCK, Pipeline
from lexigraph.text.lost import lost_notes, lost_rows

if TYPE_CHECKING:
    import pandas as pd

EXPLAINED_ROWS_PER_BLOCK = 512


class Answerer:
    """Answers batches of rows, and then says what their owner should know about them all."""

    def __init__(
        self,
        pipeline: Pipeline,
        top: int = 1,
        target_accuracy: float | None = None,
        explain: bool = False,
        embeddings: bool = False,
    ) -> None:
        if not isinstance(top, int | np.integer) or top < 1:
            raise UserError(f"top is {top!r}. Give a whole number from 1.")
        if embeddings:
            pipeline.embedding_width()  # refuses a model without any, before the input is read
        self.pipeline, self.top, self.explain, self.embeddings = pipeline, top, explain, embeddings
        self.review = None if target_accuracy is None else Review(pipeline, target_accuracy)
        self.batch_rows = EXPLAINED_ROWS_PER_BLOCK if explain else NEW_ROWS_PER_BLOCK
        self._drift = Drift(pipeline.confidence.labelled) if pipeline.confidence.labelled else None
        self._lost = Counter({"emptied_rows": 0, "erased_script_rows": 0})
        self._unused = 0

    def columns(self, batch: Corpus) -> dict[str, Any]:
        pipeline, inputs = self.pipeline, self.pipeline.new_inputs(batch)
        answer = pipeline.answer(inputs)
        self._lost.update(lost_rows(batch.texts, inputs.documents.tokens))
        self._unused += pipeline.unused_pairs(batch)
        if self._drift:
            self._drift.add(answer.familiarity)
        decisions = pipeline.task.decide(answer.probabilities, self.top) | {"confidence": answer.confidence}
        return {
            **(self.review.apply(answer, decisions) if self.review else decisions),
            **(explanations(pipeline, batch, answer.probabilities) if self.explain else {}),
            **({"embedding": pipeline.embeddings(inputs)} if self.embeddings else {}),
        }

    def table(self, batches: Iterable[Corpus]) -> "pd.DataFrame":
        import pandas as pd  # the command line does without

        tables = [pd.DataFrame(self.columns(batch)) for batch in batches]
        if not tables:  # a blank row shows the columns
            cells = {name: [""] for name in self.pipeline.extras.kinds}
            return pd.DataFrame(self.columns(Corpus(ids=[""], texts=[""], columns=cells)))[:0]
        return pd.concat(tables, ignore_index=True)

    def notes(self) -> list[str]:
        notes = lost_notes(**self._lost)
        if self._unused:
            notes.append(
                f"Ignored {self._unused:,} links or interactions that lead to nothing in the model's graph."
            )
        notes += self.review.notes() if self.review else []
        return notes + (self._drift.notes("The input has") if self._drift else [])
