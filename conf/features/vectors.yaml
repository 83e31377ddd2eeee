# The mean of word vectors from your file: features=vectors features.path=glove.6B.300d.txt
kind: features/vectors
gives: dense
path: ??? # word2vec text or binary, GloVe, or fastText .vec or .bin; plain or gzipped
extra_words: 50000 # the model keeps the dataset's words and, for new texts, this many from the file's top
standardize: true # each column to mean 0 and deviation 1
