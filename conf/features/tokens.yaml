# A text's words in order, for embeddings that start at random.
kind: features/tokens
gives: tokens
min_count: 2
max_symbols: 50000 # the commonest words
max_length: 400 # words
