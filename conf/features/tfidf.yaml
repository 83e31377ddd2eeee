# TF-IDF of words.
kind: features/tfidf
gives: sparse
min_count: 1
max_words: 50000 # the commonest
sublinear: true # 1 + ln(count) in place of the count
