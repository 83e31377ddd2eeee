# @package _global_
# Many sources of evidence, blended out of fold: python -m src.run model=auto
defaults:
  - /features@model.ngrams: ngrams
  - override /features: fasttext
  - override /graph: relations

model:
  kind: auto/learner
  reads_columns: true
  takes: [{ graph: [relations, side, similar, none], features: [none, dense] }]
  folds: 4 # of the training rows; validation is one more
  candidates: 16 # classes that the blender weighs for each row
