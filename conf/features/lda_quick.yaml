# The same topic model in fewer, larger steps.
defaults:
  - lda
gives: dense
passes: 3
chunk_size: 1000
steps: 10
