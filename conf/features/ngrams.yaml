# TF-IDF of words, of pairs of words, and of the characters within words.
kind: features/ngrams
gives: sparse
character_lengths: [3, 4, 5]
max_terms: 150000 # of each of the three kinds, the commonest
