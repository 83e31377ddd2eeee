# Words joined to those with the most similar vectors. Each text is a TF-IDF signal on them.
defaults:
  - /features@vectors: fasttext
  - _self_
kind: graph/word_knn
gives: word_pairs
neighbours: 16
max_words: 5000 # the commonest
