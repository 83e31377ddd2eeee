# @package _global_
# As tuned on validation by Wu et al.
optimizer:
  weight_decay: 3.9113590e-3
