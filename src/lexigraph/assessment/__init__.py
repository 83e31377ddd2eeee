"""`lexigraph evaluate`: a saved model against newly labelled rows."""
