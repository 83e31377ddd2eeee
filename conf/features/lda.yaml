# Topic shares from LDA, with the hybrid paper's settings.
kind: features/lda
gives: dense
topics: classes # as many as there are classes, or a number
max_topics: 100 # bounds `classes`
max_words: 50000 # the commonest
max_share: 0.2 # words that more of the texts have are left out
passes: 10
chunk_size: 100 # texts between updates, and at most an eighth of them
steps: 50 # of inference for each text, while the topics are learned
learn_prior: false # true is gensim's alpha="auto", which the authors' code uses
seed: 0 # apart from the run's seed, so that seeds share the topics
