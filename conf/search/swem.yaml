# @package _global_
# python -m src.run -m search=swem
defaults:
  - override /model: swem
  - override /hydra/sweeper: search

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    space:
      optimizer.lr: tag(log, interval(2e-4, 5e-3))
      model.dropout: interval(0.0, 0.6)
