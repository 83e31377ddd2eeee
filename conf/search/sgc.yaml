# @package _global_
# python -m src.run -m search=sgc
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: sgc

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.weight_decay: tag(log, interval(1e-6, 0.1))
