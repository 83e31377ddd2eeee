# @package _global_
# python -m src.run -m search=sgc
defaults:
  - override /model: sgc
  - override /hydra/sweeper: search

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    space:
      optimizer.weight_decay: tag(log, interval(1e-6, 0.1))
