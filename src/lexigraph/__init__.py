"""Text classification with graphs."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lexigraph.classifier import Classifier

__all__ = ["Classifier"]


def __getattr__(name: str) -> Any:
    # On demand, so that `lexigraph --help` does not wait for torch.
    if name == "Classifier":
        from lexigraph.classifier import Classifier

        return Classifier
    raise AttributeError(f"module 'lexigraph' has no attribute {name!r}")
