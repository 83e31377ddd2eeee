# @package _global_
# SGC on the word-document graph: python -m src.run model=sgc dataset=r8
defaults:
  - override /graph: word_document
  - override /optimizer: lbfgs_sgc
  - override /fallback: own_words

model:
  kind: model/sgc
  takes: [{ graph: [words], features: [none] }]
  max_weights: 16000000 # beyond this many, only the commonest words get weights
