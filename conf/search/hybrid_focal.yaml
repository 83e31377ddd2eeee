# @package _global_
# python -m src.run -m search=hybrid_focal
defaults:
  - /hydra/sweeper/search@hydra.sweeper
  - override /model: hybrid_focal

score_test: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.weight_decay: tag(log, interval(1e-6, 0.1))
      model.topic_scale: tag(log, interval(0.25, 8.0))
      model.head_scale: tag(log, interval(3e-3, 0.1))
      model.depth: 0, 1, 3
      loss.gamma: interval(0.5, 3.0)
