# TextGCN's settings.
defaults:
  - adam
lr: 0.02
batch_size: null
max_epochs: 200
patience: 10
monitor: loss
