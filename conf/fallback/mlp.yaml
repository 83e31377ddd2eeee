# For texts without links: one hidden layer on the text's own features.
defaults:
  - /optimizer@optimizer: adam
  - /loss@loss: cross_entropy
  - _self_
kind: fallback/unlinked
takes: [{ graph: [side, similar], features: [dense, sparse] }]
model:
  kind: model/feed_forward
  layers: [256]
  dropout: 0.3
optimizer:
  lr: 3e-3
  batch_size: 512
  max_epochs: 30
  patience: 3
