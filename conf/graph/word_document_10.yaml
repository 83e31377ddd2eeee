# The same graph with the hybrid paper's window.
defaults:
  - word_document
gives: words
window: 10
