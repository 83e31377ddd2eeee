# @package _global_
# python -m src.run -m search=sage
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: sage

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.lr: tag(log, interval(1e-3, 0.05))
      optimizer.weight_decay: tag(log, interval(1e-8, 1e-3))
      model.dropout: interval(0.0, 0.7)
      model.hidden: 64, 128, 256
