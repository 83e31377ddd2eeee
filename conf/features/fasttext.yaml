# The mean of FastText word vectors, trained on the corpus.
kind: features/fasttext
gives: dense
dimensions: 128
passes: auto # 3500 / √(words in the corpus), and at most 50
skip_gram: true
window: 5
negatives: 5
learning_rate: 0.1
subsample: 1e-3
min_count: 2 # rarer words are made from their character n-grams
shortest_ngram: 3
longest_ngram: 6
standardize: true # each column to mean 0 and deviation 1
seed: 0 # apart from the run's seed, so that seeds share the vectors
deterministic: ${deterministic}
