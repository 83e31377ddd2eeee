# @package _global_
# Logistic regression on TF-IDF: python -m src.run model=tfidf_lr
defaults:
  - override /features: tfidf_frequent
  - override /optimizer: dual_logistic

model:
  kind: model/feed_forward
  takes: [{ graph: [none], features: [sparse, dense], loss: [probabilities] }]
  layers: []
  dropout: 0.0
