# @package _global_
# python -m src.run -m search=cnn_rand
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: cnn_rand

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.lr: tag(log, interval(3e-4, 1e-2))
      model.dropout: interval(0.1, 0.7)
      model.word_dropout: interval(0.0, 0.4)
