# @package _global_
# python -m src.run -m search=tfidf_lr
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: tfidf_lr

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.c: tag(log, interval(0.1, 100.0))
