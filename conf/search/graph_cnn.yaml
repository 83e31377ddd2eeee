# @package _global_
# python -m src.run -m search=graph_cnn
defaults:
  - override /model: graph_cnn
  - override /hydra/sweeper: search

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    space:
      optimizer.lr: tag(log, interval(1e-4, 1e-2))
      optimizer.weight_decay: tag(log, interval(1e-8, 1e-3))
