# Sparse text features, followed by those of dataset.extra_columns. For others: features@features.text=ngrams
defaults:
  - /features@text: tfidf
  - _self_
kind: features/columns
gives: sparse
reads_columns: true
weight: 0.5 # the length of each column's features, where the text's have 1
