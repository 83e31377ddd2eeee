"""What a round of labelling came to: its closing lines, and the rows of its summary sheet."""

from collections import Counter
from typing import Any

from lexigraph.core.console import counted
from lexigraph.labelling.our_columns import ACCEPTED, ANCESTOR, GIVEN, REVIEW, SUSPECT, UNFAMILIAR
from lexigraph.labelling.proposals import Proposals
from lexigraph.tables.additions import Heading

MEANINGS = {
    GIVEN: "has your label",
    SUSPECT: "has your label, which may be wrong",
    ACCEPTED: "is sure enough for the target",
    ANCESTOR: "is sure only of a broader category",
    REVIEW: "needs a look",
    UNFAMILIAR: "is unlike the labelled rows",
}
PRINTED_GROUPS = 3


def closing_lines(proposals: Proposals, label: str, headings: dict[str, str]) -> list[str]:
    """`label` names the user's column, and `headings` ours."""
    counts = Counter(proposals.columns["status"])
    unlabelled = counts.total() - counts[GIVEN] - counts[SUSPECT]
    if proposals.target is None:
        lines = ["There are too few labels to learn from: label a few rows of each class."]
    elif unlabelled:
        lines = _outcome(proposals, counts, unlabelled)
    else:
        lines = ["Every row has a label."]
    if by_name := Counter(proposals.by_name):
        largest = "; ".join(f"{name} ({count:,})" for name, count in by_name.most_common(PRINTED_GROUPS))
        lines.append(
            f"Suggested for {counted(by_name.total(), 'row')} by a class's name alone, such as {largest}. "
            "No such row is accepted until its class has labels."
        )
    if counts[SUSPECT]:
        lines.append(f"{counts[SUSPECT]:,} of your labels may be wrong: see the status {SUSPECT}.")
    if picked := int(proposals.columns["label_next"].count()):
        lines.append(
            f"Next: fill in {label!r} for the {counted(picked, 'row')} ranked in {headings['label_next']}."
        )
    return lines


def _outcome(proposals: Proposals, counts: Counter[str], unlabelled: int) -> list[str]:
    columns = proposals.columns
    lines = [f"Accepted {counts[ACCEPTED]:,} of {counted(unlabelled, 'unlabelled row')}"]
    if counts[ACCEPTED]:
        accuracy = columns["confidence"][columns["status"] == ACCEPTED].mean()
        lines[0] += f", at an expected accuracy of {min(accuracy, 0.99):.0%}"
    lines[0] += f". The target was {100 * (proposals.target or 0):g}%."
    lines += proposals.notes
    kinds = {REVIEW: "to review", ANCESTOR: "sure only of a broader category", UNFAMILIAR: UNFAMILIAR}
    if parts := [f"{counts[status]:,} {words}" for status, words in kinds.items() if counts[status]]:
        left = unlabelled - counts[ACCEPTED]
        lines.append(f"{left:,} {'needs' if left == 1 else 'need'} a look: {', '.join(parts)}.")
    if proposals.expected:
        accuracy, low, high = proposals.expected
        lines.append(f"Taking every suggestion would be {accuracy:.0%} right ({low:.0%} to {high:.0%}).")
    if growth := proposals.growth:
        lines.append(
            f"Half of your labels would give {growth.accuracies[-2]:.0%}, "
            f"and twice as many would add about {100 * growth.doubling_gain:.1f} points."
        )
    if groups := proposals.groups[:PRINTED_GROUPS]:
        named = "; ".join(f"{group.name} ({counted(len(group.rows), 'row')})" for group in groups)
        lines.append(f"Perhaps a missing category: {named}.")
    return lines


def sheet_rows(proposals: Proposals, lines: list[str]) -> list[list[Any]]:
    def table(*headings: str) -> list[list[Any]]:
        return [[], list(map(Heading, headings))]

    counts = Counter(proposals.columns["status"])
    rows: list[list[Any]] = [
        [Heading("lexigraph writes this sheet anew in each round")],
        *([line] for line in lines),
    ]
    rows += table("Status", "Rows", "Share", "The row")
    rows += [
        [name, counts[name], counts[name] / counts.total(), text]
        for name, text in MEANINGS.items()
        if counts[name]
    ]
    if growth := proposals.growth:
        rows += table("Accuracy grows with labels", "Labels", "Accuracy")
        rows += [
            ["", int(size), float(accuracy)]
            for size, accuracy in zip(growth.labels, growth.accuracies, strict=True)
        ]
        rows.append([growth.method])
    if proposals.groups:
        rows += table("Perhaps a missing category", "Rows")
        rows += [[group.name, len(group.rows)] for group in proposals.groups]
    return rows
