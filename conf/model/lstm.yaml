# @package _global_
# An LSTM on embeddings that start at random: python -m src.run model=lstm dataset=mr
defaults:
  - override /features: tokens
  - override /optimizer: adam_sequences

model:
  kind: model/lstm
  takes: [{ graph: [none], features: [tokens, characters] }]
  hidden: 128
  bidirectional: false
  pooling: last # the state at the last word; or max, over every word's state
  dimensions: 128 # of the embeddings, unless pre-trained vectors bring their own
  embedding_scale: 0.1 # their deviation at the start
  embedding_dropout: 0.25 # of whole dimensions, in one text
  word_dropout: 0.25
  dropout: 0.5 # before the last layer
