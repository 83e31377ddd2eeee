# Dense text features, followed by those of dataset.extra_columns. For others: features@features.text=encoder
defaults:
  - /features@text: fasttext
  - _self_
kind: features/columns
gives: dense
reads_columns: true
weight: 0.5 # the length of each column's features, where the text's have 1
dimensions: 128 # the most that a column takes; a wider one is projected at random
