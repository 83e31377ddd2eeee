# TF-IDF as the ST-GCN paper's baseline has it: raw counts of the words seen five times or more.
defaults:
  - tfidf
gives: sparse
min_count: 5
sublinear: false
