# @package _global_
# Fine-tunes a Hugging Face encoder; it needs the `encoder` extra: python -m src.run model=transformer dataset=mr
defaults:
  - override /features: subwords
  - override /optimizer: adam_transformer

model:
  kind: model/transformer
  takes: [{ graph: [none], features: [subwords] }]
  name: sentence-transformers/all-MiniLM-L6-v2 # on huggingface.co, or a folder
  dropout: 0.1
