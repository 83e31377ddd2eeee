# For PyG's convolutions, on the whole graph at once.
defaults:
  - adam
lr: 0.01
weight_decay: 1e-4
batch_size: null
max_epochs: 300
patience: 20
monitor: loss
