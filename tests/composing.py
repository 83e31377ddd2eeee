"""Composing the config takes most of a small fit, so tests that fit often share the result."""

from functools import cache

import pytest

from lexigraph.experiments.config import compose

_composed = cache(compose.compose_settings)


@pytest.fixture(autouse=True)
def composed_once(monkeypatch):
    monkeypatch.setattr(compose, "compose_settings", lambda overrides: _composed(tuple(overrides)))
