# @package _global_
# The ST-GCN paper's noise study: python -m src.run experiment=robustness
# A dataset, model or seed on the command line takes the place of its list.
defaults:
  - override /noise: gaussian_levels

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: electronics,home_kitchen
      model: tfidf_lr,swem,stgcn
      seed: 0,1,2
