# TextGCN's cleaning with every word kept, as the papers treat MR.
kind: text/papers
min_count: 1
drop_stop_words: false
