"""Users' texts, made fit to show."""

import re

LONGEST = 300  # characters
WITHHELD_CAUSE = "Its data could not be read. The cause may quote a text, so see the terminal or run.json."

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff\ufffe\uffff]+")


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(" ", str(text))


def excerpt(text: str, longest: int = LONGEST) -> str:
    """On one line, and ending in an ellipsis if it was cut."""
    text = text.strip()
    return printable(text if len(text) <= longest else f"{text[: longest - 1]}…")
