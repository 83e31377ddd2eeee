# @package _global_
# python -m src.run -m search=tfidf_lr
defaults:
  - override /model: tfidf_lr
  - override /hydra/sweeper: search

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    space:
      optimizer.c: tag(log, interval(0.1, 100.0))
