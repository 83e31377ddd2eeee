# The same, for embeddings that start from word vectors.
# Yours: features@features.vectors=vectors features.vectors.path=glove.6B.300d.txt
defaults:
  - tokens
  - /features@vectors: fasttext
  - _self_
kind: features/pretrained_tokens
gives: tokens
min_count: 1
