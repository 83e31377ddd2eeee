# Adam on mini-batches.
kind: optimizer/adam
lr: 1e-3
weight_decay: 0.0
batch_size: 256 # null takes every training row at once
warmup: null # the share of steps over which the rate rises, before it falls to 0; null keeps it level
max_epochs: 100
patience: 5
monitor: error # on the validation rows: loss or error
