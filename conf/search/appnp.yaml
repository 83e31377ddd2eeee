# @package _global_
# python -m src.run -m search=appnp
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: appnp

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.lr: tag(log, interval(1e-3, 0.03))
      optimizer.weight_decay: tag(log, interval(1e-6, 3e-3))
      model.dropout: interval(0.0, 0.7)
      model.hidden: 64, 128, 256
      model.arguments.K: 2, 5, 10
      model.arguments.alpha: interval(0.05, 0.6)
      model.residual: true, false
