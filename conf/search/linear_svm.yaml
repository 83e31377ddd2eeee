# @package _global_
# python -m src.run -m search=linear_svm
defaults:
  - override /model: linear_svm
  - override /hydra/sweeper: search

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    space:
      optimizer.c: tag(log, interval(0.03, 10.0))
