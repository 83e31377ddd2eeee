# A higher learning rate, for a single layer.
defaults:
  - adam
lr: 1e-2
