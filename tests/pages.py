"""Examples taken from the docs, so that the pages are tested."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def example(page, language):
    """The page's first block of code in this language."""
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)[1]
