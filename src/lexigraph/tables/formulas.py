"""Keeps a spreadsheet from running a CSV cell as a formula."""

import re

# Cells that already start with apostrophes get one more, so that the guard can be undone exactly.
_FORMULA = re.compile(r"'*(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)(\s*[=+\-@]|[\t\r])")
_GUARD = re.compile(r"'(?<!\w')(?:\s*[=+\-@]|[\t\r])")


def guard(cell: str) -> str:
    """`cell`, behind an apostrophe if it looks like a formula. A plain number is left alone."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """The inverse of `guard`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def may_hold_guard(text: str) -> bool:
    """A quick test on many rows at once. If it fails, `unguard` would change none of their cells."""
    return bool(_GUARD.search(text))
