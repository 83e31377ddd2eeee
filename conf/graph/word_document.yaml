# TextGCN's graph: TF-IDF between documents and words, positive PMI between words.
kind: graph/word_document
gives: words
window: 20
pairs: positions # a window "a a b" counts a and b twice, as TextGCN's code does; windows counts them once
max_words: 50000 # the commonest
