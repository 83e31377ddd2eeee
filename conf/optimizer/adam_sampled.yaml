# Batches that bound the memory on a large graph, together with model.neighbours.
defaults:
  - adam_gnn
batch_size: 4096
max_epochs: 150
patience: 10
