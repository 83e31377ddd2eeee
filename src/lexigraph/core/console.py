"""Messages and progress bars. Both are silent until the `lexigraph` logger is set to INFO."""

import logging
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

log = logging.getLogger("lexigraph")


def show_messages(level: int = logging.INFO) -> None:
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(level)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def progress(items: Iterable[Any] | None, description: str, **options: Any) -> Any:
    """A tqdm bar that appears on a terminal once the work has taken a second."""
    hidden = None if log.isEnabledFor(logging.INFO) else True
    return tqdm(items, description, delay=1, leave=False, disable=hidden, **options)
