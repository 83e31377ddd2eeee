# @package _global_
# Any convolution of torch_geometric.nn: python -m src.run model=gnn model.conv=GATv2Conv model.layers=3
defaults:
  - override /graph: side
  - override /features: fasttext
  - override /optimizer: adam_gnn
  - override /fallback: mlp

model:
  kind: model/gnn
  takes: [{ graph: [side, similar], features: [dense, sparse] }]
  conv: GCNConv
  arguments: {} # further arguments of its constructor; add them with +
  layers: 2
  hidden: 128
  heads: 1 # they share the width
  norm: none # or layer or batch
  residual: true
  dropout: 0.5
  neighbours: null # the most that a row samples at each hop; null takes all
