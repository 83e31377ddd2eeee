"""Text classification with graphs."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lexigraph.api.pyg import to_pyg
    from lexigraph.classifier import Classifier

__all__ = ["Classifier", "to_pyg"]

_MODULES = {"Classifier": "lexigraph.classifier", "to_pyg": "lexigraph.api.pyg"}


def __getattr__(name: str) -> Any:
    # On demand, so that `lexigraph --help` does not wait for torch.
    if name in _MODULES:
        return getattr(importlib.import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'lexigraph' has no attribute {name!r}")
