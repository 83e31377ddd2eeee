# @package _global_
# An LSTM each way, on embeddings that start from word vectors: python -m src.run model=bilstm dataset=mr
defaults:
  - lstm
  - override /features: pretrained_tokens

model:
  takes: [{ graph: [none], features: [tokens, characters] }]
  bidirectional: true
