"""Quicker imports: the garbage collector would scan the libraries' million objects again and again."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()  # they live as long as the process, so later collections can skip them too
        gc.enable()
