# @package _global_
# python -m src.run -m search=fasttext
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: fasttext

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.lr: tag(log, interval(1e-3, 0.1))
      optimizer.weight_decay: tag(log, interval(1e-8, 1e-2))
