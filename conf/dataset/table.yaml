# @package _global_
# lexigraph run dataset=table dataset.path=products.csv dataset.edges=links.csv
dataset:
  kind: dataset/table
  path: ???  # CSV, TSV, JSON Lines, Parquet or xlsx, gzipped or not; see docs/tables.md
  sheet: null  # of an xlsx file; null takes the first that has the columns
  encoding: null  # of the text files, such as cp1251; null guesses it
  edges: null  # a path, or named relations: '{viewed:a.csv,bought:b.csv}'
  interactions: null  # a log of (id, item, count)
  taxonomy: null  # a table of the classes (label, and optionally description); those without a row are found by name

  # An optional column may be absent while it has the name given here. null ignores it.
  text_column: text  # or several to join: '[title,brand]'
  id_column: id  # optional; without it rows are numbered from 1, under the header
  label_column: label  # an empty cell marks a row to predict
  split_column: split  # optional: train, val or test
  group_column: ${split.group_column}  # rows of one group stay in one split
  extra_columns: null  # further evidence: '[brand,price]', or with kinds: '{brand:category,price:number,ean:code,about:text}'
  trusted_columns: null  # extra columns to keep even if they give the label away, or the unlabelled rows lack them
  label_separator: null  # such as '|', when a row can have several labels
  path_separator: ">"  # between the levels of a label such as Home > Kitchen; null if no label is a path
  missing_labels: [usual]  # cells that mean no label. usual: N/A, #N/A, NULL, nan, \N, ?, - and the like
  ignore_label_case: false  # true makes pans and Pans one class, spelt as most rows have it

  src_column: src  # edges: one end
  dst_column: dst  # edges: the other end
  weight_column: weight  # edges, optional: 1 if absent

  interaction_id_column: id  # interactions: the row's id; a column named as id_column is preferred
  item_column: item  # interactions: what was bought or clicked
  count_column: count  # interactions, optional: 1 if absent
