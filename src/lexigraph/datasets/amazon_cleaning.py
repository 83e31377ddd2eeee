"""Titles and category paths, cleaned of scraped HTML."""

import html
import re
from functools import lru_cache
from itertools import takewhile

from lexigraph.datasets.amazon_file import Record

CategoryPath = tuple[str, ...]

_TAG = re.compile(
    r"</?(?:a|b|br|div|em|font|i|img|li|p|span|strong|ul)(?:/?>|\s[^<>]*(?:>|$))", re.IGNORECASE
)
_SCRIPT = re.compile(r"var aPageStart|<script")
_OVERLONG_ENTITY = re.compile(r"&#\d{100,};?")  # names no character, and `html.unescape` can raise on it
_MAX_CATEGORY_LENGTH = 80  # characters


def clean(text: str) -> str:
    """Without tags, entities, runs of spaces, or lone surrogates (invalid in UTF-8)."""
    text = _OVERLONG_ENTITY.sub(" ", _TAG.sub(" ", text))
    return " ".join(html.unescape(text).split()).encode(errors="replace").decode()


def clean_title(title: str) -> str:
    """The title, or "" if it is a piece of the web page or has no letter or digit."""
    cleaned = "" if _SCRIPT.search(title) else clean(title)
    return cleaned if any(map(str.isalnum, cleaned)) else ""


def category_paths(record: Record) -> tuple[CategoryPath, ...]:
    """A record's paths, from the top category down."""
    if record.category:
        return _clean_paths(tuple(takewhile(_is_category, record.category)))
    return _clean_paths(record.categories or ())


def _is_category(name: str) -> bool:
    """In 2018 a path can run on into the page's bullet points."""
    is_sentence = name.rstrip().endswith((".", "!")) and len(name.split()) > 2
    return not (is_sentence or len(name) > _MAX_CATEGORY_LENGTH or _TAG.search(name))


@lru_cache(maxsize=1 << 15)  # products share few paths, so this saves memory as well as time
def _clean_paths(categories: tuple[CategoryPath | str, ...]) -> tuple[CategoryPath, ...]:
    paths = [path for path in categories if isinstance(path, tuple)]
    paths.append(tuple(name for name in categories if isinstance(name, str)))
    cleaned = (tuple(filter(None, map(clean, path))) for path in paths)
    return tuple(filter(None, cleaned))
