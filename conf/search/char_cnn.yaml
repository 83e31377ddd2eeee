# @package _global_
# python -m src.run -m search=char_cnn
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: char_cnn

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.lr: tag(log, interval(1e-4, 3e-3))
      model.dropout: interval(0.0, 0.6)
