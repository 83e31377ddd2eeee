# TextGCN's cleaning, which keeps ASCII only.
kind: text/papers
min_count: 5 # rarer words are dropped
drop_stop_words: true # NLTK's English list
