# The ST-GCN paper's settings.
defaults:
  - adam
lr: 0.1
weight_decay: 1e-7
batch_size: null
max_epochs: 200
patience: 15
monitor: loss
