# @package _global_
# As tuned on validation by Wu et al.
optimizer:
  weight_decay: 1.3576034e-3
