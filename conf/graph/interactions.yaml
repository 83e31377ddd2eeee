# Rows joined by the items they have in common.
kind: graph/interactions
gives: side
weighting: count # or discounted: an item that n rows share counts 1 / (n - 1)
rows_per_item: 100 # an item leads to the rows that have it most often
neighbours: 32 # each row picks its heaviest links
