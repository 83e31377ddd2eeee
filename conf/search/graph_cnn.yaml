# @package _global_
# python -m src.run -m search=graph_cnn
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: graph_cnn

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.lr: tag(log, interval(1e-4, 1e-2))
      optimizer.weight_decay: tag(log, interval(1e-8, 1e-3))
