# @package _global_
# Graph attention (Veličković et al. 2018), on sampled neighbourhoods: python -m src.run model=gat
defaults:
  - override /graph: side
  - override /features: fasttext
  - override /optimizer: adam_sampled
  - override /fallback: mlp

model: # gnn.yaml explains the settings
  kind: model/gnn
  takes: [{ graph: [side, similar], features: [dense, sparse] }]
  conv: GATConv
  arguments: { dropout: 0.0 } # of the attention
  layers: 2
  hidden: 128
  heads: 4
  norm: layer
  residual: true
  dropout: 0.5
  neighbours: 10
