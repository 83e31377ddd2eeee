# @package _global_
# Many sources of evidence, blended out of fold: python -m src.run model=auto
defaults:
  - /features@model.ngrams: ngrams
  - override /features: quick_fasttext
  - override /graph: relations

model:
  kind: auto/learner
  reads_columns: true
  takes: [{ graph: [relations, side, similar, none], features: [none, dense] }]
  folds: null # of the training rows; validation is one more. null is 4, or 2 beyond 50,000 rows
  shortlist: 24 # classes that the sources score for a row, times √(its mean labels)
  candidates: 16 # the best of those, which the blender weighs

  # Leave one out with model.sources.NAME=null, or add one with +.
  # The text source with the largest prior also guesses at unlabelled rows.
  sources:
    ngrams: { kind: auto/weighted_svm, view: row, prior: 4 }
    words: { kind: auto/svm, view: pairs, prior: 2, max_weights: 1250000 }
    self_training: { kind: auto/self_taught_svm, view: pairs, max_weights: 1250000 }
    naive_bayes: { kind: auto/naive_bayes, view: ngrams }
    class_names: { kind: auto/names, view: ngrams, prior: 2 }
    term_votes: { kind: auto/term_votes, view: row }
    features: { kind: auto/kernel, view: dense, prior: 3 }
  column_sources: # once for each of dataset.extra_columns, which the view `row` has too
    labels: { kind: auto/shares, view: column, prior: 1 }
  link_sources: # once for each relation
    words_in_context: { kind: auto/weighted_svm, view: context, prior: 2 }
    labels: { kind: auto/votes, view: shares, prior: 1 }
    labels_of_like_texts: { kind: auto/votes, view: likeness }
    labels_further_away: { kind: auto/spread, view: shares, prior: 1 }
