"""A run's topics, and the classes that they go with."""

from lexigraph.reporting import run_folder
from lexigraph.reporting.report.document import Cell, Picture, ReportTable, percent, words
from lexigraph.reporting.report.run import Run
from lexigraph.tables.formulas import unguard

LISTED = 15


def topic_blocks(run: Run, model: str, dataset: str) -> list[ReportTable | Picture]:
    subject, blocks = f"{model}, seed {run.seed}", list[ReportTable | Picture]()
    columns = {"words": "str", "class": "str", "share_in_class": "float64"}
    topics = run.read(run_folder.TOPICS, columns, usecols=list(columns), keep_default_na=False)
    if topics is not None:
        rows = [
            [Cell(unguard(topic)), Cell(unguard(label)), percent(share)]
            for topic, label, share in topics.nlargest(LISTED, "share_in_class")[list(columns)].values
        ]
        note = (
            f"{len(rows)} of {len(topics):,} topics, each with the class of whose training texts it has the "
            "largest share."
        )
        header = words("Topic's words", "Class", "Share (%)")
        blocks.append(ReportTable(f"Topics: {dataset}", header, rows, note, subject))
    if (path := run.folder / run_folder.TOPICS_PICTURE).is_file():
        note = "The darker a square, the larger the topic's share of the class's training texts."
        blocks.append(Picture(f"Topics by class: {dataset}", path.read_bytes(), "png", note, subject))
    return blocks
