"""Keeps a spreadsheet from running a CSV cell as a formula."""

import re

# Cells that already start with apostrophes get one more, so that the guard can be undone exactly.
_FORMULA = re.compile(r"'*(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)(\s*[=+\-@]|[\t\r])")
_GUARDED_START = re.compile(r"\n'")  # quicker than `in`, which stops at every apostrophe


def guard(cell: str) -> str:
    """`cell`, behind an apostrophe if it looks like a formula. A plain number is left alone."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """The inverse of `guard`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def unguard_all(cells: list[str]) -> list[str]:
    return list(map(unguard, cells)) if _GUARDED_START.search("\n".join(["", *cells])) else cells
