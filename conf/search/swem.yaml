# @package _global_
# python -m src.run -m search=swem
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: swem

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.lr: tag(log, interval(2e-4, 5e-3))
      model.dropout: interval(0.0, 0.6)
