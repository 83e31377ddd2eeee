# @package _global_
# Amazon Electronics titles (2014): python -m src.run model=stgcn dataset=electronics
dataset:
  kind: dataset/amazon
  path: ${data_dir}/amazon2014/meta_Electronics.json.gz # downloaded unless it is there
  url: # tried in turn; the hosts serve different bytes, and publish no checksum
    - https://mcauleylab.ucsd.edu/public_datasets/data/amazon/categoryFiles/meta_Electronics.json.gz
    - https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/meta_Electronics.json.gz
  size: null # bytes that a download must have
  label: path # the whole category path, or leaf for its last name
  depth: null # cut paths to this many levels first
  relation: also_viewed # or also_bought, bought_together, buy_after_viewing, or a list of them
  linked_only: true # drop products without a link to a kept product
  extra_columns: null # further evidence: '[brand,price]', or one of them
  trusted_columns: null # extra columns to keep even if they give the label away
  published: # Tayal et al., tables 1 and 2
    rows: 188626
    vocabulary: 291804
    edges: 962444
    classes: 796
    mean_words: 14.23
    accuracy:
      tfidf_lr: 59.70
      cnn_rand: 55.87
      cnn_nonstatic: 58.75
      char_cnn: 61.72
      fasttext: 61.4
      graph_cnn: 58.60
      textgcn: 61.77
      swem: 62.85
      stgcn: 63.99
