# @package _global_
# The value for SGC.
optimizer:
  weight_decay: 1.36e-3
