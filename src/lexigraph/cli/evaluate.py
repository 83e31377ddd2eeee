"""`lexigraph evaluate`: a saved model against newly labelled rows."""

from pathlib import Path

from lexigraph.assessment.destination import check_output
from lexigraph.cli.edges import relations_of
from lexigraph.core.errors import UserError
from lexigraph.core.startup import importing
from lexigraph.core.storage import saved_model
from lexigraph.tables.files import files_of


def evaluate(
    model: Path,
    source: str,
    edges: list[str],
    interactions: str | None,
    encoding: str | None,
    label: str | None,
    target_accuracy: float,
    output: Path | None,
    texts: bool,
) -> None:
    if source == "-":
        raise UserError("Standard input has no labels. Give a table's file.")
    folder, relations = saved_model.find(model), relations_of(edges)
    names = filter(None, [source, *relations.values(), interactions])
    check_output(output, [path for name in names for path in files_of(name)])

    with importing():  # torch waits for the checks above
        from lexigraph.assessment.assessment import Assessment
        from lexigraph.assessment.delivery import deliver
        from lexigraph.assessment.labelled_table import LabelledTable
        from lexigraph.pipeline import Pipeline

        pipeline = Pipeline.load(folder)
    table = LabelledTable(Path(source).expanduser(), pipeline, label, encoding)
    assessment = Assessment(pipeline, table, target_accuracy, relations or None, interactions)
    print(deliver(assessment, folder, output, texts))
