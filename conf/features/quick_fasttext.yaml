# The mean of FastText word vectors, trained on the corpus several times faster than gensim's.
kind: features/quick_fasttext
gives: dense
dimensions: 64
max_rows: 60000 # a larger table gets no vectors, which would add little to model=auto and double its time
standardize: true # each column to mean 0 and deviation 1
seed: 0 # apart from the run's seed, so that seeds share the vectors
