# @package _global_
# ST-GCN: python -m src.run model=stgcn dataset=home_kitchen
defaults:
  - override /graph: side
  - override /features: fasttext
  - override /optimizer: adam_stgcn
  - override /fallback: mlp

model:
  kind: model/gcn
  takes: [{ graph: [side, similar], features: [dense, sparse] }]
  hidden: 128
  dropout: 0.1
