# Small batches, for the networks that read sequences.
defaults:
  - adam
lr: 2e-3
batch_size: 64
max_epochs: 40
patience: 4
