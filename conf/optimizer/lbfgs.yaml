# L-BFGS with a line search, until the objective stops falling.
kind: optimizer/lbfgs
lr: 1.0
weight_decay: 0.0
c: 1.0 # scikit-learn's C: adds 1 / (c × training rows) to the weight decay; null adds nothing
batch_size: null
iterations: 20 # in each step, which is an epoch when there are no batches
history: 10
tolerance: 1e-3 # the share by which the objective must fall in an epoch
max_epochs: 15
patience: null
monitor: loss
