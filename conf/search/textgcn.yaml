# @package _global_
# python -m src.run -m search=textgcn
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: textgcn

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.lr: tag(log, interval(3e-3, 0.1))
      model.dropout: interval(0.2, 0.8)
      model.hidden: 100, 200, 400
