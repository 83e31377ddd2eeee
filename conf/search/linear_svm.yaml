# @package _global_
# python -m src.run -m search=linear_svm
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: linear_svm

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.c: tag(log, interval(0.03, 10.0))
