# @package _global_
# Kim's CNN on embeddings that start at random: python -m src.run model=cnn_rand dataset=mr
defaults:
  - override /features: tokens
  - override /optimizer: adam_sequences

model:
  kind: model/cnn
  takes: [{ graph: [none], features: [tokens, characters] }]
  widths: [3, 4, 5]
  maps: 100 # for each width
  dimensions: 128 # of the embeddings, unless pre-trained vectors bring their own
  embedding_scale: 0.1 # their deviation at the start
  embedding_dropout: 0.25 # of whole dimensions, in one text
  word_dropout: 0.25
  dropout: 0.5 # before the last layer
