# @package _global_
# As tuned on validation by Wu et al.
optimizer:
  weight_decay: 5.5542244e-4
