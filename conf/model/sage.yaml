# @package _global_
# GraphSAGE: python -m src.run model=sage dataset=home_kitchen
defaults:
  - override /graph: side
  - override /features: fasttext
  - override /optimizer: adam_sage
  - override /fallback: mlp

model:
  kind: model/sage
  takes: [{ graph: [side, similar], features: [dense, sparse] }]
  hidden: 128
  dropout: 0.5
