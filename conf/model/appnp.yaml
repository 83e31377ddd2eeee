# @package _global_
# Personalised PageRank (Gasteiger et al. 2019): python -m src.run model=appnp
defaults:
  - override /graph: side
  - override /features: fasttext
  - override /optimizer: adam_gnn
  - override /fallback: mlp

model: # gnn.yaml explains the settings
  kind: model/gnn
  takes: [{ graph: [side, similar], features: [dense, sparse] }]
  conv: APPNP
  arguments: { K: 10, alpha: 0.2 } # steps, and the share that returns to the row
  layers: 1
  hidden: 128
  heads: 1
  norm: none
  residual: true
  dropout: 0.5
  neighbours: null
