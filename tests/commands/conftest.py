import signal
import sys

import pytest

from lexigraph.cli import main
from lexigraph.console import log


@pytest.fixture
def lexigraph(monkeypatch):
    """Runs the command line in this process."""
    monkeypatch.setattr(sys, "argv", ["lexigraph"])
    for name in ("handlers", "propagate"):
        monkeypatch.setattr(log, name, getattr(log, name))
    handler = signal.getsignal(signal.SIGTERM)
    yield lambda *arguments: main(list(map(str, arguments)))
    signal.signal(signal.SIGTERM, handler)
    log.setLevel(0)
