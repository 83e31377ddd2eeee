"""`lexigraph predict`: a saved model applied to new rows."""

from pathlib import Path

import numpy as np

from lexigraph.console import log, progress
from lexigraph.datasets.table_stream import new_rows
from lexigraph.errors import UserError
from lexigraph.storage import saved_model
from lexigraph.tables.files import existing_file
from lexigraph.tables.writing import TableWriter


def predict(
    model: Path, source: str, edges: list[str], interactions: str | None, output: Path | None, top: int
) -> None:
    folder = saved_model.find(model)
    for path in [existing_file(name) for name in [source, *edges, interactions] if name and name != "-"]:
        if output and output.exists() and output.samefile(path):
            raise UserError(f"--output {output} is an input file. Choose another name.")
    writer = TableWriter(output)

    from lexigraph.pipeline import Pipeline  # imports torch, so it waits for the checks above

    pipeline = Pipeline.load(folder)
    relations = {path: path for path in edges} or None
    rows = unused = 0
    with writer, progress(None, "Predicting", unit=" rows") as bar:
        for batch in new_rows(source, relations, interactions, pipeline.columns):
            writer.write({"id": batch.ids, **pipeline.task.decide(pipeline.predict_proba(batch), top)})
            rows += len(batch)
            unused += pipeline.unused_pairs(batch)
            bar.update(len(batch))
        if not rows:
            writer.write(
                {"id": [], **pipeline.task.decide(np.empty((0, len(pipeline.task.classes)), np.float32), top)}
            )
    if unused:
        log.warning(
            "Ignored %s links or interactions that lead to no row or item in the model's graph.",
            f"{unused:,}",
        )
    if output:
        log.info("Wrote %s predictions to %s", f"{rows:,}", output)
