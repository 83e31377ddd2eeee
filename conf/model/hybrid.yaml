# @package _global_
# The hybrid of SGC and LDA topics: python -m src.run model=hybrid dataset=r8
defaults:
  - override /graph: word_document
  - override /features: lda_quick
  - override /optimizer: lbfgs_sgc
  - override /fallback: own_words

model:
  kind: model/hybrid
  takes: [{ graph: [words], features: [dense] }]
  max_weights: 16000000 # beyond this many, only the commonest words get weights
  max_scores: 50000000 # rows × classes; beyond it the head only adds the topics
  depth: 3 # dense layers after the one that condenses
  dropout: 0.1
  head_scale: 0.01 # smaller keeps the dense layers closer to SGC
  longest_row: 3.0 # of the features; topic shares never reach it, and longer rows are scaled down
  topic_scale: 2.0 # larger trusts the topics more; 0 leaves them out
