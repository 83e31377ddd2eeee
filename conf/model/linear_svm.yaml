# @package _global_
# A linear SVM on TF-IDF: python -m src.run model=linear_svm
defaults:
  - override /features: tfidf
  - override /loss: hinge
  - override /optimizer: dual

model:
  kind: model/feed_forward
  takes: [{ graph: [none], features: [sparse, dense], loss: [margins] }]
  layers: []
  dropout: 0.0
