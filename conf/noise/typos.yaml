# Misspellings in the text.
kind: noise/typos
takes:
  - features: [dense, sparse, tokens, characters, subwords]
  - graph: [words, word_pairs, similar, relations]
rate: 0.1 # the share of words; or a list of levels, which share one fit
when: test # or always: in training too
seed: ${seed}
