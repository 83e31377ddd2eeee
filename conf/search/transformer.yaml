# @package _global_
# python -m src.run -m search=transformer
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: transformer

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.lr: tag(log, interval(1e-5, 3e-4))
      trainer.max_epochs: 3, 5, 8
