# @package _global_
# python -m src.run -m search=char_cnn
defaults:
  - override /model: char_cnn
  - override /hydra/sweeper: search

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    space:
      optimizer.lr: tag(log, interval(1e-4, 3e-3))
      model.dropout: interval(0.0, 0.6)
