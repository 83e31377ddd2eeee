"""What `Classifier` is given in Python, as tables and labels, and its answers in the same kind."""
