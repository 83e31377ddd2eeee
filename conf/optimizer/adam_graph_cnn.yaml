# Larger batches than the paper's 64, since each step updates millions of weights.
defaults:
  - adam
batch_size: 128
max_epochs: 40
patience: 3
