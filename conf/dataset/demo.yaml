# @package _global_
# A synthetic product catalogue with noisy links: python -m src.run dataset=demo
dataset:
  kind: dataset/demo
  rows: 3000 # products
  classes: 30 # categories, long-tailed
  links: null # undirected edges in all; null is 10 a row
  seed: 0 # of the data, apart from the run's seed
  write_to: null # also write it here as a 2014 Amazon metadata file
