# Rows joined to those with the most similar texts. To compare words instead: features@graph.vectors=tfidf
defaults:
  - /features@vectors: fasttext
  - _self_
kind: graph/knn
gives: similar
neighbours: 10
weight: 0.25 # of a link between equal texts; a row's own weight is 1
