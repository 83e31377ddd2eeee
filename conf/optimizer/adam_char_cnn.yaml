# A lower learning rate, for a deep network.
defaults:
  - adam
lr: 5e-4
batch_size: 128
max_epochs: 40
