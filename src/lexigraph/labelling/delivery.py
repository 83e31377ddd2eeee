"""Writes a round's proposals into the user's table."""

from pathlib import Path

from lexigraph.core.console import log
from lexigraph.labelling import our_columns, summary
from lexigraph.labelling.our_columns import COLOURS, SHARES
from lexigraph.labelling.proposals import Proposals
from lexigraph.labelling.user_table import UserTable
from lexigraph.tables.additions import Additions
from lexigraph.tables.rewriting import Rewriter


def deliver(table: UserTable, proposals: Proposals, rewriter: Rewriter, output: Path) -> None:
    label, blank = table.columns.label_column, [""] * len(table.rows)
    columns = proposals.columns | {name: blank for name in table.ours if name not in proposals.columns}
    headings = our_columns.headings(list(columns), table.reader.header, table.ours)
    lines = summary.closing_lines(proposals, label, headings)
    lines += [
        f"Your own column {name!r} is kept, and ours is {heading}."
        for name, heading in headings.items()
        if heading != name and name not in table.ours
    ]
    additions = Additions(
        table.rows,
        ({} if table.has_label_column else {label: blank})
        | {headings[name]: columns[name] for name in columns},
        places={headings[name]: place for name, place in table.ours.items()},
        shares=[headings[name] for name in SHARES if name in headings],
        colours={headings["status"]: COLOURS},
        summary=summary.sheet_rows(proposals, lines),
    )
    rewriter.write(additions)
    log.info(
        "%s",
        "\n  ".join(
            [
                f"Wrote {output}",
                *lines,
                "Once you have typed labels in it, run the same command on that file.",
            ]
        ),
    )
