# Passes over the dual, for a linear model with sparse features and many classes. Any other gets L-BFGS.
defaults:
  - lbfgs
kind: optimizer/dual
fewest_classes: 32 # with fewer, L-BFGS is as quick
residual: 0.03 # it is solved when the duals are within this share of what the loss asks of them
passes: 300 # if it is not by then, L-BFGS starts afresh
