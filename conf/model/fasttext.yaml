# @package _global_
# A linear layer on the mean of FastText vectors, as in the ST-GCN paper: python -m src.run model=fasttext
defaults:
  - override /features: fasttext
  - override /optimizer: adam_linear

model:
  kind: model/feed_forward
  takes: [{ graph: [none], features: [dense, sparse] }]
  layers: []
  dropout: 0.0
