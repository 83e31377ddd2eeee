# @package _global_
# Synthetic misspelt queries with a purchase log: python -m src.run dataset=demo_queries
dataset:
  kind: dataset/demo_queries
  rows: 3000 # queries
  classes: 30 # categories, long-tailed
  seed: 0 # of the data, apart from the run's seed
