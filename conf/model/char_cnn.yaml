# @package _global_
# The small CharCNN of Zhang et al.: python -m src.run model=char_cnn
defaults:
  - override /features: characters
  - override /optimizer: adam_char_cnn

model:
  kind: model/char_cnn
  takes: [{ graph: [none], features: [characters] }]
  maps: 256
  hidden: 1024
  dropout: 0.5
