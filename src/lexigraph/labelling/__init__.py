"""What helps a person to label a table: the rows to label next, missing categories, and when to stop."""
