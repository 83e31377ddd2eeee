# TextGCN's graph: TF-IDF between documents and words, positive PMI between words.
kind: graph/word_document
gives: words
window: 20
max_words: 50000 # the commonest
