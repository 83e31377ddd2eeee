# @package _global_
# SWEM, dense layers on the mean of word vectors: python -m src.run model=swem
defaults:
  - override /features: fasttext

model:
  kind: model/feed_forward
  takes: [{ graph: [none], features: [dense, sparse] }]
  layers: [256, 512, 1024]
  dropout: 0.3
