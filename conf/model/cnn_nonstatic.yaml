# @package _global_
# Kim's CNN on embeddings that start from word vectors: python -m src.run model=cnn_nonstatic dataset=mr
defaults:
  - cnn_rand
  - override /features: pretrained_tokens

model:
  takes: [{ graph: [none], features: [tokens] }]
