"""Training: with Lightning, or in the dual."""
