"""Text classification with graphs."""
