# @package _global_
# python -m src.run -m search=gat
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: gat

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.lr: tag(log, interval(1e-3, 0.03))
      optimizer.weight_decay: tag(log, interval(1e-6, 3e-3))
      model.dropout: interval(0.0, 0.7)
      model.hidden: 64, 128, 256
      model.heads: 1, 4, 8
      model.arguments.dropout: interval(0.0, 0.6)
      model.layers: 1, 2, 3
      model.residual: true, false
