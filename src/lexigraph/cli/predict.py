"""`lexigraph predict`: a saved model applied to new rows."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

from lexigraph.core.console import log, progress
from lexigraph.core.errors import UserError
from lexigraph.core.startup import importing
from lexigraph.core.storage import saved_model
from lexigraph.corpus import Corpus
from lexigraph.datasets.table_stream import new_rows
from lexigraph.tables.files import files_of
from lexigraph.tables.writing import TableWriter
from lexigraph.text.lost import lost_notes, lost_rows


def predict(
    model: Path,
    source: str,
    edges: list[str],
    interactions: str | None,
    encoding: str | None,
    output: Path | None,
    top: int,
    explain: bool,
    embeddings: bool,
    target_accuracy: float | None,
) -> None:
    folder, relations = saved_model.find(model), _relations(edges)
    for name in [source, *relations.values(), interactions]:
        paths = files_of(name) if name and name != "-" else []
        if output and output.exists() and any(map(output.samefile, paths)):
            raise UserError(f"--output {output} is an input file. Choose another name.")
    writer = TableWriter(output)
    if embeddings and not writer.holds_lists:
        raise UserError(
            "--embeddings gives a list for each row. Add an --output that ends in .parquet or .jsonl."
        )

    with importing():  # torch waits for the checks above
        from lexigraph.inference.explain import explanations
        from lexigraph.inference.review import Review
        from lexigraph.pipeline import NEW_ROWS_PER_BLOCK, Pipeline

        pipeline = Pipeline.load(folder)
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
            "id": batch.ids,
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
            writer.write(columns(batch))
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


def _relations(edges: list[str]) -> dict[str, str]:
    """Each is FILE, or NAME=FILE for one of the relations that the model was trained with."""
    relations = {}
    for item in edges:
        name, equals, path = item.partition("=")
        name, path = (name, path) if equals and not Path(item).exists() else ("links", item)
        if name in relations:
            raise UserError(f"--edges gives the relation {name} twice. Name each one: --edges NAME=FILE.")
        relations[name] = path
    return relations
