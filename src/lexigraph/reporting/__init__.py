"""What a run leaves behind, and the reports made from it."""
