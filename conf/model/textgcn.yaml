# @package _global_
# TextGCN: python -m src.run model=textgcn dataset=r8
defaults:
  - override /graph: word_document
  - override /optimizer: adam_textgcn
  - override /fallback: own_words

model:
  kind: model/gcn
  takes: [{ graph: [words, side, similar], features: [none] }]
  hidden: 200
  dropout: 0.5
