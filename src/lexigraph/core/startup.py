"""Quicker imports: the garbage collector would scan the libraries' million objects again and again."""

import gc
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

_own_process = False


@contextmanager
def importing() -> Iterator[None]:
    """For the command line only, which owns its process."""
    global _own_process
    _own_process = True
    modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()  # they live as long as the process, so later collections can skip them too
        gc.enable()


def importing_later() -> AbstractContextManager[None]:
    """For code that other programs call too: their collector is left alone."""
    return importing() if _own_process and gc.isenabled() else nullcontext()
