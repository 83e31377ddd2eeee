# TextSGC's settings: three steps, and a weight decay that tuned/ sets for the papers' datasets.
defaults:
  - lbfgs
c: null
weight_decay: 1e-4
history: 100
max_epochs: 3
