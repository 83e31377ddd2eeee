"""Counts the texts that tokenising leaves empty or nearly so."""

import unicodedata
from collections.abc import Sequence
from itertools import filterfalse

import numpy as np

from lexigraph.core.console import counted
from lexigraph.text.tokens import Tokens

ASCII_ONLY = "text=papers and text=textsgc keep only ASCII. Train with text=unicode."


def lost_rows(texts: Sequence[str], tokens: Tokens) -> dict[str, int]:
    """`emptied_rows` had text and have no word. `erased_script_rows` lost most of their letters."""
    wordless = np.flatnonzero(np.diff(tokens.starts) == 0).tolist()
    return {
        "emptied_rows": sum(bool(texts[row].strip()) for row in wordless),
        "erased_script_rows": in_other_scripts(texts) if all(map(str.isascii, tokens.words)) else 0,
    }


def lost_notes(emptied_rows: int, erased_script_rows: int) -> list[str]:
    notes = []
    if emptied_rows:
        notes.append(f"Tokenising left no word in {counted(emptied_rows, 'text')}.")
    if erased_script_rows:
        notes.append(f"Tokenising erased the script of {counted(erased_script_rows, 'text')}: {ASCII_ONLY}")
    return notes


def in_other_scripts(texts: Sequence[str]) -> int:
    """How many texts have most of their letters outside ASCII."""
    count = 0
    for text in filterfalse(str.isascii, texts):
        letters = "".join(filter(str.isalpha, unicodedata.normalize("NFKC", text).upper()))
        count += 2 * len(letters.encode("ascii", "ignore")) < len(letters)
    return count
