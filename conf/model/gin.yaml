# @package _global_
# The graph isomorphism network (Xu et al. 2019): python -m src.run model=gin
defaults:
  - override /graph: side
  - override /features: fasttext
  - override /optimizer: adam_gnn
  - override /fallback: mlp

model: # gnn.yaml explains the settings
  kind: model/gnn
  takes: [{ graph: [side, similar], features: [dense, sparse] }]
  conv: GINConv
  arguments: { train_eps: true }
  layers: 2
  hidden: 128
  heads: 1
  norm: layer
  residual: true
  dropout: 0.5
  neighbours: null
