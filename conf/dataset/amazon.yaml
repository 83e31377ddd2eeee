# @package _global_
# Any Amazon metadata file: python -m src.run dataset=amazon dataset.path=meta_Beauty.json.gz
dataset:
  kind: dataset/amazon
  path: null # a 2014, 2018 or 2023 metadata file, plain or gzipped
  url: null # where to download it from, if it is not at that path; a list is tried in turn
  size: null # bytes that a download must have
  label: path # the whole category path, or leaf for its last name
  depth: null # cut paths to this many levels first
  relation: also_viewed # or also_bought, bought_together, buy_after_viewing, or a list of them
  linked_only: false # true drops products without a link to a kept product
  extra_columns: null # further evidence: '[brand,price]', or one of them
  trusted_columns: null # extra columns to keep even if they give the label away
