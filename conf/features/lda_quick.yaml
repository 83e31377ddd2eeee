# The same topic model in a fifth of the passes.
defaults:
  - lda
gives: dense
passes: 2
