# A few epochs at a low rate, which warms up and then falls.
defaults:
  - adam
lr: 5e-5
warmup: 0.1
batch_size: 32
max_epochs: 5
