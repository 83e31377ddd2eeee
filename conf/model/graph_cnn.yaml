# @package _global_
# Graph-CNN-C, Chebyshev filters on a graph of words: python -m src.run model=graph_cnn dataset=r8
defaults:
  - override /graph: word_knn
  - override /optimizer: adam_graph_cnn

model:
  kind: model/graph_cnn
  takes: [{ graph: [word_pairs], features: [none] }]
  terms: 5
  maps: 32
  dropout: 0.0
  max_weights: 20000000 # beyond this many, the last layer is a product of two thinner ones
