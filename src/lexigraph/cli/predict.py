"""`lexigraph predict`: a saved model applied to new rows."""

from pathlib import Path

from lexigraph.cli.edges import relations_of
from lexigraph.core.console import log, progress
from lexigraph.core.errors import UserError
from lexigraph.core.startup import importing
from lexigraph.core.storage import saved_model
from lexigraph.datasets.table_stream import is_plain_text, new_rows, open_new_table
from lexigraph.tables.files import files_of, refuse_inputs
from lexigraph.tables.rewriting import BatchRewriter
from lexigraph.tables.writing import TableWriter, holds_lists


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
        from lexigraph.inference.answers import Answerer
        from lexigraph.pipeline import Pipeline

        pipeline = Pipeline.load(folder)
    if writer is None:
        writer = BatchRewriter(
            Path(source).expanduser(), open_new_table(source, pipeline.columns, encoding), output
        )
    answerer, rows = Answerer(pipeline, top, target_accuracy, explain, embeddings), 0
    with writer, progress(None, "Predicting", unit=" rows") as bar:
        for batch in new_rows(
            source, relations or None, interactions, pipeline.columns, answerer.batch_rows, encoding
        ):
            own = {} if rewrites else {"id": batch.ids} | ({"text": batch.texts} if keep_columns else {})
            writer.write(own | answerer.columns(batch))
            rows += len(batch)
            bar.update(len(batch))
        if not rows:
            raise UserError(f"{'Standard input' if source == '-' else source} has no rows to predict.")
    for note in answerer.notes():
        log.warning("%s", note)
    if output:
        log.info("Wrote %s predictions to %s", f"{rows:,}", output)
