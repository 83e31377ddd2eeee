# GraphSAGE's learning rate, on the whole graph at once.
defaults:
  - adam
lr: 0.01
batch_size: null
max_epochs: 300
patience: 20
monitor: loss
