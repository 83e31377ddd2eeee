"""`lexigraph predict`: a saved model applied to new rows."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from lexigraph.cli.edges import relations_of
from lexigraph.core.console import log, progress
from lexigraph.core.errors import UserError
from lexigraph.core.startup import importing
from lexigraph.core.storage import saved_model
from lexigraph.corpus import Corpus
from lexigraph.datasets.table_stream import is_plain_text, new_rows, open_new_table
from lexigraph.tables.files import files_of, refuse_inputs
from lexigraph.tables.rewriting import BatchRewriter
from lexigraph.tables.writing import TableWriter, holds_lists
from lexigraph.text.lost import lost_notes, lost_rows


def predict(
    model: Path,
    source: str,
    edges: list[str],
    interactions: str | None,
    encoding: str | None,
    output: Path | None,
    keep_columns: bool,
    top: int,
    explain: bool,
    embeddings: bool,
    target_accuracy: float | None,
) -> None:
    folder, relations = saved_model.find(model), relations_of(edges)
    names = [name for name in (source, *relations.values(), interactions) if name and name != "-"]
    refuse_inputs(output, [path for name in names for path in files_of(name)])
    rewrites = keep_columns and not is_plain_text(source)
    writer: TableWriter | BatchRewriter | None = None if rewrites else TableWriter(output)
    if embeddings and not holds_lists(output):
        raise UserError(
            "--embeddings gives a list for each row. Add an --output that ends in .parquet or .jsonl."
        )

    with importing():  # torch waits for the checks above
        from lexigraph.inference.explain import explanations
        from lexigraph.inference.review import Review
        from lexigraph.pipeline import NEW_ROWS_PER_BLOCK, Pipeline

        pipeline = Pipeline.load(folder)
    if writer is None:
        writer = BatchRewriter(
            Path(source).expanduser(), open_new_table(source, pipeline.columns, encoding), output
        )
    if embeddings:
        pipeline.embedding_width()  # refuses a model without any, before the input is read
    review = Review(pipeline, target_accuracy) if target_accuracy else None
    if review and math.isinf(max(review.linked, review.unlinked)):
        which = "" if math.isinf(review.linked) else " without links"
        log.warning("No row%s can be accepted: the validation rows do not reach that accuracy.", which)

    lost: Counter[str] = Counter()

    def columns(batch: Corpus) -> dict[str, Any]:
        inputs = pipeline.new_inputs(batch)
        lost.update(lost_rows(batch.texts, inputs.documents.tokens))
        answer = pipeline.answer(inputs)
        decisions = pipeline.task.decide(answer.probabilities, top)
        reasons = explanations(pipeline, batch, answer.probabilities) if explain else {}
        hidden = {"embedding": pipeline.embeddings(inputs)} if embeddings else {}
        return {
            **(review.apply(answer, decisions) if review else decisions),
            **reasons,
            **hidden,
        }

    rows = unused = 0
    with writer, progress(None, "Predicting", unit=" rows") as bar:
        for batch in new_rows(
            source,
            relations or None,
            interactions,
            pipeline.columns,
            64 if explain else NEW_ROWS_PER_BLOCK,
            encoding,
        ):
            own = {} if rewrites else {"id": batch.ids} | ({"text": batch.texts} if keep_columns else {})
            writer.write(own | columns(batch))
            rows, unused = rows + len(batch), unused + pipeline.unused_pairs(batch)
            bar.update(len(batch))
        if not rows:
            raise UserError(f"{'Standard input' if source == '-' else source} has no rows to predict.")
    for note in lost_notes(**lost):
        log.warning("%s", note)
    if unused:
        log.warning(
            "Ignored %s links or interactions that lead to nothing in the model's graph.", f"{unused:,}"
        )
    if output:
        log.info("Wrote %s predictions to %s", f"{rows:,}", output)
