"""On which rows the models of a dataset differ."""

from lexigraph.reporting.report.breakdown import BY_CLASS_SIZE, BY_LINKS, Entrant, breakdown_blocks
from lexigraph.reporting.report.disagreement import disagreement_tables
from lexigraph.reporting.report.document import Element, Picture
from lexigraph.reporting.report.lead import paired_runs
from lexigraph.reporting.report.run import SPLIT_NAMES
from lexigraph.reporting.report.study import Column, Study


def difference_blocks(study: Study, column: Column, texts: bool) -> list[Element]:
    groups = column.contenders
    entrants = [
        Entrant(
            study.name_cell(group),
            study.styles[group.first.model],
            [run.rows for run in group.runs if run.rows is not None],
        )
        for group in groups
    ]
    blocks: list[Element] = [
        block
        for by in (BY_CLASS_SIZE, BY_LINKS)
        for block in breakdown_blocks(by, entrants, column.title, SPLIT_NAMES[column.first.split])
    ]
    blocks.sort(key=lambda block: not isinstance(block, Picture))  # two plots share a line
    if blocks and column.first.separator:
        blocks.insert(0, "A row is right if its whole set of labels is. Its class is its rarest label.")
    if len(groups) > 1:
        best, second = paired_runs(*groups[:2])
        one = best.scored(groups[0].label, column.title, texts)
        other = second.scored(groups[1].label, column.title, texts=False)
        blocks += disagreement_tables(one, other) if one and other else []
    return blocks
