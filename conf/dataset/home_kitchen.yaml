# @package _global_
# Amazon Home & Kitchen titles (2014): python -m src.run model=stgcn dataset=home_kitchen
dataset:
  kind: dataset/amazon
  path: ${data_dir}/amazon2014/meta_Home_and_Kitchen.json.gz # downloaded unless it is there
  url: # tried in turn; the hosts serve different bytes, and publish no checksum
    - https://mcauleylab.ucsd.edu/public_datasets/data/amazon/categoryFiles/meta_Home_and_Kitchen.json.gz
    - https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/meta_Home_and_Kitchen.json.gz
  size: null # bytes that a download must have
  label: path # the whole category path, or leaf for its last name
  depth: null # cut paths to this many levels first
  relation: also_viewed # or also_bought, bought_together, buy_after_viewing, or a list of them
  linked_only: true # drop products without a link to a kept product
  extra_columns: null # further evidence: '[brand,price]', or one of them
  trusted_columns: null # extra columns to keep even if they give the label away
  published: # Tayal et al., tables 1 and 2
    rows: 279788
    vocabulary: 176754
    edges: 6549740
    classes: 1100
    mean_words: 9.63
    accuracy:
      tfidf_lr: 61.2
      cnn_rand: 61.42
      cnn_nonstatic: 64.19
      char_cnn: 63.18
      fasttext: 64.03
      graph_cnn: 59.25
      textgcn: 65.31
      swem: 64.81
      stgcn: 66.9
