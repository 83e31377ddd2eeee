# The mean of FastText word vectors, trained on the corpus several times faster than gensim's.
kind: features/quick_fasttext
gives: dense
dimensions: 64
max_tokens: 1000000 # words of text. A larger corpus gets no vectors, which add nothing to model=auto there
standardize: true # each column to mean 0 and deviation 1
seed: 0 # apart from the run's seed, so that seeds share the vectors
