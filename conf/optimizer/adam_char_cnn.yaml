# A rate that rises and then falls to 0: at a level rate, the validation error swings by 20 points.
defaults:
  - adam
warmup: 0.1
batch_size: 128
max_epochs: 12
patience: 12
