"""The description at the top of a run's page, in the Markdown that the dashboard reads."""

import re
from collections.abc import Iterable, Sequence

from lexigraph.reporting.texts import printable

TAG = "mlflow.note.content"
LONGEST = 7000  # characters. MLflow takes 8,000, and the rest is left for a user's notes

_START, _END = "<!-- lexigraph writes from here -->", "<!-- to here, and keeps your notes -->"


def escaped(text: object) -> str:
    """With entities, since the dashboard honours only some of Markdown's backslashes."""
    return re.sub(r"[\\`*_\[\]|~<>&:@]", lambda found: f"&#{ord(found[0])};", printable(text))


def bold(text: object) -> str:
    return f"**{escaped(text)}**"


def table(header: Sequence[object], rows: Iterable[Iterable[str]]) -> str:
    """Of `rows` in Markdown. The dashboard would centre a real header, and it pads no cell."""
    lines: list[Iterable[str]] = [map(bold, header), *rows]
    body = (f"|{'&emsp;|'.join(line)}|" for line in lines)
    return "\n".join([f"|{' |' * len(header)}", f"|{'---|' * len(header)}", *body])


def rewritten(earlier: str, paragraphs: Iterable[str]) -> str:
    """`earlier`, with `paragraphs` in place of those that were written before."""
    before, _, rest = earlier.partition(_START)
    after = rest.partition(_END)[2]
    text = "\n\n".join(filter(None, paragraphs))
    if len(text) > (room := LONGEST - len(before + after)):
        text = text[: max(room, 0)].rpartition("\n")[0] + "\n\nThe rest is among the artifacts."
    return "\n\n".join(filter(None, [before.strip(), _START, text, _END, after.strip()]))
