"""The contract that every model keeps, and its corpora, for lexigraph's tests and those of plug-ins."""

from lexigraph.testing.contract import ModelContract
from lexigraph.testing.corpora import graph_corpus, toy_corpus

__all__ = ["ModelContract", "graph_corpus", "toy_corpus"]
