# A text's characters in order, in lower case.
kind: features/characters
gives: characters
min_count: 1
max_symbols: 70 # the commonest characters; Chinese or Japanese needs a few thousand
max_length: 1014
