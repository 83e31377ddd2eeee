# @package _global_
# Chosen on validation, near the value for SGC.
optimizer:
  weight_decay: 5.5e-4
