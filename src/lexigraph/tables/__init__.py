"""Files as columns of text, in and out."""
